// The driver for a SQLite file.

import type Sqlite from "better-sqlite3";
import { OrixError } from "../base/errors.ts";
import { type Driver, type Parameter, reportingDamage, StoreDamaged } from "./driver.ts";
import type { OpenOptions } from "./location.ts";
import { MIGRATIONS } from "./migrations/all.ts";
import { MigrationFailed } from "./migrations/migration.ts";
import { asDamage, Connection, codeOf, markDamaged } from "./sqlite/connection.ts";
import { connectCurrent, readCurrent } from "./sqlite/file.ts";
import { catchUp, hasLostRecords, readsRedone, redoPathOf } from "./sqlite/redo-log.ts";
import { RedoWriter } from "./sqlite/redo-writer.ts";
import { createStore, type Store } from "./store.ts";

export { Database } from "./sqlite/connection.ts";

type Access = Pick<RedoWriter, "query" | "commit" | "close">;

/** For any process but a gateway. It first applies what a gateway has left in the redo log. */
function directAccess(connection: Connection, path: string): Access {
  return {
    query<Row>(sql: string, parameters: Parameter[]): Row[] {
      // A snapshot is one long transaction.
      if (!connection.database.inTransaction && readsRedone(sql)) catchUp(connection, path);
      return connection.query(sql, parameters);
    },
    commit: (writes) => connection.transaction(() => connection.run(writes)),
    close(): void {},
  };
}

export function driverOf(database: Sqlite.Database, path: string, { hasRedoLog, onDamage }: OpenOptions = {}): Driver {
  const connection = new Connection(database);
  if (hasRedoLog && hasLostRecords(connection, path)) {
    database.close();
    throw markDamaged(path, `its latest commits are missing from ${redoPathOf(path)}`);
  }
  const access = hasRedoLog ? new RedoWriter(connection, path) : directAccess(connection, path);
  const driver: Driver = {
    query: async <Row>(sql: string, ...parameters: Parameter[]) => access.query<Row>(sql, parameters),
    transaction: async (writes) => access.commit(writes),
    async close(): Promise<void> {
      access.close();
      database.close();
    },
  };
  return reportingDamage(driver, (error) => asDamage(path, error), onDamage);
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
    return createStore(isSnapshot ? snapshot() : driverOf(connectCurrent(path, migrations), path, options));
  } catch (error) {
    if (error instanceof MigrationFailed && !mustMigrate) return createStore(readOnlyDriver(snapshot, error));
    if (error instanceof StoreDamaged) options.onDamage?.(error, false);
    if (!codeOf(error)) throw error;
    const cause = (error as Error).message;
    throw new OrixError(`${path} does not open: ${cause}. Check its folder and disk, or restore a backup.`);
  }
}
