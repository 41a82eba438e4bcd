// The driver for a SQLite file.

import type Sqlite from "better-sqlite3";
import { OrixError } from "../base/errors.ts";
import type { Driver, Parameter, Write } from "./driver.ts";
import type { OpenOptions } from "./location.ts";
import { MIGRATIONS } from "./migrations/all.ts";
import { MigrationFailed } from "./migrations/migration.ts";
import { asDamage, codeOf, connectCurrent, readCurrent } from "./sqlite/file.ts";
import { createStore, type Store } from "./store.ts";

export { Database } from "./sqlite/file.ts";

export function driverOf(database: Sqlite.Database, path: string): Driver {
  const statements = new Map<string, Sqlite.Statement>();
  function prepare(sql: string): Sqlite.Statement {
    if (!statements.has(sql)) statements.set(sql, database.prepare(sql));
    return statements.get(sql)!;
  }
  const run = database.transaction((writes: Write[]) => {
    for (const { sql, rows } of writes) {
      const statement = prepare(sql);
      for (const row of rows) statement.run(row);
    }
  }).immediate;
  return {
    async query<Row>(sql: string, ...parameters: Parameter[]): Promise<Row[]> {
      try {
        return prepare(sql).all(parameters) as Row[];
      } catch (error) {
        throw asDamage(path, error);
      }
    },
    async transaction(writes): Promise<void> {
      try {
        run(writes);
      } catch (error) {
        if (codeOf(error) !== "SQLITE_FULL") throw asDamage(path, error);
        // The write-ahead log cannot grow, but after this it is used again from its start.
        database.pragma("wal_checkpoint(passive)");
        run(writes);
      }
    },
    close: async () => void database.close(),
  };
}

/** Reads see the store as it is at the first of them, and writes are refused. */
function readOnlyDriver(open: () => Driver, refusal: Error): Driver {
  let driver: Driver | undefined;
  return {
    query: async (sql, ...parameters) => {
      driver ??= open();
      return driver.query(sql, ...parameters);
    },
    transaction: () => Promise.reject(refusal),
    close: async () => driver?.close(),
  };
}

export function openSqlite(path: string, options: OpenOptions = {}): Store {
  const { isSnapshot, mustMigrate, migrations = MIGRATIONS } = options;
  const snapshot = (): Driver => driverOf(readCurrent(path, migrations), path);
  try {
    return createStore(isSnapshot ? snapshot() : driverOf(connectCurrent(path, migrations), path));
  } catch (error) {
    if (error instanceof MigrationFailed && !mustMigrate) return createStore(readOnlyDriver(snapshot, error));
    if (!codeOf(error)) throw error;
    const cause = (error as Error).message;
    throw new OrixError(`${path} does not open: ${cause}. Check its folder and disk, or restore a backup.`);
  }
}
