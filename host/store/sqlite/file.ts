// Opening a SQLite file, and migrating it. A migration needs the file to itself: any process that has it open has the
// older format, and would go on writing in that.

import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type Sqlite from "better-sqlite3";
import { OrixError } from "../../base/errors.ts";
import { saveFact } from "../facts.ts";
import { MIGRATION_WAIT_MS } from "../limits.ts";
import { type Migration, migrationFailed, refuseNewer, usedByOlder } from "../migrations/migration.ts";
import { asDamage, Connection, codeOf, Database } from "./connection.ts";
import { applyRecords, catchUp, REDO_FACT, readRedoFile, waitingRecords } from "./redo-log.ts";

/** Writes go to the ends of tables, so a small cache is as fast as a large one. */
const CACHE_KIB = 1024;

export function formatOf(database: Sqlite.Database): number {
  return database.pragma("user_version", { simple: true }) as number;
}

/** In the order of their making, so that each comes after those that it refers to. */
export function tablesIn(database: Sqlite.Database): string[] {
  const sql = "select name from sqlite_schema where type = 'table' and name not like 'sqlite%' order by rowid";
  return database.prepare(sql).pluck().all() as string[];
}

function migrate(database: Sqlite.Database, migrations: Migration[]): void {
  const run = (): void => {
    const format = formatOf(database);
    if (format >= migrations.length) return;
    for (const sql of migrations.slice(format).flat())
      database.exec(sql.startsWith("create table") ? `${sql.replace(" serial ", " integer ")} strict` : sql);
    database.pragma(`user_version = ${migrations.length}`);
  };
  database.transaction(run).immediate();
}

/** In the format that it has. A new file gets the last of `migrations`. */
export function connect(path: string, migrations: Migration[]): Sqlite.Database {
  const database = new Database(path);
  try {
    database.pragma("journal_mode = wal");
    // An acknowledgement lets the sender forget, so each commit must reach the disk.
    database.pragma("synchronous = full");
    database.pragma(`cache_size = -${CACHE_KIB}`);
    if (formatOf(database) === 0) migrate(database, migrations);
    refuseNewer(path, formatOf(database), migrations.length);
    catchUp(new Connection(database), path);
    return database;
  } catch (error) {
    database.close();
    throw asDamage(path, error);
  }
}

/** False if another connection has the file open. */
function migrateAlone(path: string, format: number, migrations: Migration[]): boolean {
  const database = new Database(path, { timeout: 0 });
  try {
    database.pragma("locking_mode = exclusive");
    database.pragma("synchronous = full");
    migrate(database, migrations);
    return true;
  } catch (error) {
    if (codeOf(error).startsWith("SQLITE_BUSY")) return false;
    const damage = asDamage(path, error);
    if (damage !== error) throw damage;
    throw migrationFailed(path, format, (error as Error).message, "Check that its disk has room and can be written.");
  } finally {
    database.close();
  }
}

/** Migrates the file if it is older. */
export function connectCurrent(path: string, migrations: Migration[]): Sqlite.Database {
  for (const endMs = performance.now() + MIGRATION_WAIT_MS; ; ) {
    const database = connect(path, migrations);
    const format = formatOf(database);
    if (format === migrations.length) return database;
    database.close();
    if (migrateAlone(path, format, migrations)) continue;
    if (performance.now() > endMs) throw usedByOlder(path, format);
    // The other may be a process like this one, so they must not try again in step.
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, Math.random() * 50);
  }
}

/** A compact copy as of one instant, in the same format, while others go on writing. */
export function copyFile(from: string, to: string): void {
  // It is read first, since a long copy would give the server time to overwrite it.
  const redo = readRedoFile(from);
  let database = new Database(from, { readonly: true });
  try {
    database.prepare("vacuum into ?").run(to);
    database.close();
    database = new Database(to);
    const copy = new Connection(database);
    applyRecords(copy, waitingRecords(copy, redo));
    copy.run([saveFact(REDO_FACT, undefined)]);
  } catch (error) {
    throw asDamage(from, error);
  } finally {
    database.close();
  }
}

/** A read-only view of one instant, in the current format. An older file stays as it is: a temporary copy is migrated. */
export function readCurrent(path: string, migrations: Migration[]): Sqlite.Database {
  const readOnly = "pragma query_only = on; begin";
  const original = connect(path, migrations);
  if (formatOf(original) === migrations.length) return original.exec(readOnly);
  original.close();
  const folder = mkdtempSync(join(tmpdir(), "orix-"));
  try {
    copyFile(path, join(folder, "copy"));
    const copy = new Database(join(folder, "copy"));
    migrate(copy, migrations);
    return copy.exec(readOnly);
  } catch (error) {
    if (error instanceof OrixError) throw error;
    const cause = `a copy of it cannot be migrated in ${tmpdir()}: ${(error as Error).message}`;
    throw new OrixError(`${path} has an older format, and ${cause}. Set TMPDIR to a folder with room for it.`);
  } finally {
    // The open file outlives its name.
    rmSync(folder, { recursive: true, force: true });
  }
}
