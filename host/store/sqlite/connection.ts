// One connection to a SQLite file, with its prepared statements. Every call is synchronous.

import { writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import type Sqlite from "better-sqlite3";
import { type Parameter, StoreDamaged, type Write } from "../driver.ts";

// Importing a CommonJS package has Node scan it first, which costs a gateway megabytes for good.
export const Database: typeof Sqlite = createRequire(import.meta.url)("better-sqlite3");

export function codeOf(error: unknown): string {
  return error instanceof Database.SqliteError ? error.code : "";
}

/** An empty file by which any process tells the server that it has found the store damaged. */
export function damageMarkerOf(path: string): string {
  return `${path}-damaged`;
}

export function markDamaged(path: string, cause: string): StoreDamaged {
  try {
    writeFileSync(damageMarkerOf(path), "");
  } catch {
    // The server then learns of the damage when it meets it.
  }
  const remedy = '"orix serve" keeps this file and salvages what it can, at its start or within a minute.';
  return new StoreDamaged(`${path} is damaged: ${cause}. ${remedy} Or restore a backup.`);
}

/** The error itself, unless it says that the file is corrupt, or that the disk cannot read it. */
export function asDamage(path: string, error: unknown): unknown {
  const isDamage = /^SQLITE_(CORRUPT|NOTADB|IOERR_(READ|CORRUPTFS))/.test(codeOf(error));
  return isDamage ? markDamaged(path, (error as Error).message) : error;
}

export class Connection {
  readonly database: Sqlite.Database;
  private readonly statements = new Map<string, Sqlite.Statement>();
  private readonly immediate: (job: () => void) => void;

  constructor(database: Sqlite.Database) {
    this.database = database;
    this.immediate = database.transaction((job: () => void) => job()).immediate;
  }

  private prepare(sql: string): Sqlite.Statement {
    if (!this.statements.has(sql)) this.statements.set(sql, this.database.prepare(sql));
    return this.statements.get(sql)!;
  }

  query<Row>(sql: string, parameters: Parameter[]): Row[] {
    return this.prepare(sql).all(parameters) as Row[];
  }

  /** Within a transaction. */
  run(writes: Write[]): void {
    for (const { sql, rows } of writes) {
      const statement = this.prepare(sql);
      for (const row of rows) statement.run(row);
    }
  }

  /** `job` may be called twice. */
  transaction(job: () => void): void {
    try {
      this.immediate(job);
    } catch (error) {
      if (codeOf(error) !== "SQLITE_FULL") throw error;
      // The write-ahead log cannot grow, but after this it is used again from its start.
      this.database.pragma("wal_checkpoint(passive)");
      this.immediate(job);
    }
  }
}
