import { createRequire } from "node:module";
import type Sqlite from "better-sqlite3";
import { OrixError } from "../base/errors.ts";
import type { Driver, Parameter, Write } from "./driver.ts";
import { createStore, type Store } from "./store.ts";
import { STORE_VERSION, TABLES } from "./tables.ts";

// Importing a CommonJS package has Node scan it first, which costs a gateway megabytes for good.
export const Database: typeof Sqlite = createRequire(import.meta.url)("better-sqlite3");

/** Writes go to the ends of tables, so a small cache is as fast as a large one. */
const CACHE_KIB = 1024;

function createTables(database: Sqlite.Database): void {
  for (const [name, columns] of Object.entries(TABLES)) {
    database.exec(`create table if not exists ${name} (${columns.replace(" serial ", " integer ")}) strict`);
  }
  database.pragma(`user_version = ${STORE_VERSION}`);
}

function open(path: string): Sqlite.Database {
  const database = new Database(path);
  database.pragma("journal_mode = wal");
  // An acknowledgement lets the sender forget, so each commit must reach the disk.
  database.pragma("synchronous = full");
  database.pragma(`cache_size = -${CACHE_KIB}`);
  const version = (): number => database.pragma("user_version", { simple: true }) as number;
  if (version() === 0) database.transaction(() => createTables(database)).immediate();
  if (version() === STORE_VERSION) return database;
  const found = version();
  database.close();
  throw new OrixError(`${path} is a store of format ${found}, and this orix reads ${STORE_VERSION}. Upgrade orix.`);
}

function driverOf(database: Sqlite.Database): Driver {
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
    query: async <Row>(sql: string, ...parameters: Parameter[]) => prepare(sql).all(parameters) as Row[],
    async transaction(writes): Promise<void> {
      try {
        run(writes);
      } catch (error) {
        if ((error as { code?: string }).code !== "SQLITE_FULL") throw error;
        // The write-ahead log cannot grow, but after this it is used again from its start.
        database.pragma("wal_checkpoint(passive)");
        run(writes);
      }
    },
    close: async () => void database.close(),
  };
}

/** A snapshot cannot be written, and does not see what a running server commits meanwhile. */
export function openSqlite(path: string, { isSnapshot = false }: { isSnapshot?: boolean } = {}): Store {
  try {
    const database = open(path);
    if (isSnapshot) database.exec("pragma query_only = on; begin");
    return createStore(driverOf(database));
  } catch (error) {
    if (!(error instanceof Database.SqliteError)) throw error;
    throw new OrixError(`${path} does not open: ${error.message}. Check its folder and disk, or restore a backup.`);
  }
}
