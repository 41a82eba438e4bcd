// Copies every table between SQLite and PostgreSQL, in one transaction, which is committed only if all reads back.

import { createHash } from "node:crypto";
import type Sqlite from "better-sqlite3";
import { OrixError } from "../base/errors.ts";
import type { Parameter, Write } from "./driver.ts";
import { COPY_ROWS } from "./limits.ts";
import type { PostgresLocation } from "./location.ts";
import { Lock, takeLocks } from "./locks.ts";
import { MIGRATIONS } from "./migrations/all.ts";
import { refuseNewer } from "./migrations/migration.ts";
import { openSession } from "./postgres/driver.ts";
import { readFormat } from "./postgres/schema.ts";
import type { PostgresSession } from "./postgres/session.ts";
import { Connection } from "./sqlite/connection.ts";
import { connect, readCurrent, tablesIn } from "./sqlite/file.ts";
import { REDO_FACT } from "./sqlite/redo-log.ts";

type Row = Parameter[];

/** The number of rows, by table. */
export type Counts = Record<string, number>;

interface Side {
  pages(table: string): AsyncIterable<Row[]>;
  run(writes: Write[]): Promise<void>;
}

function sqliteSide(database: Sqlite.Database): Side {
  const connection = new Connection(database);
  return {
    async *pages(table: string): AsyncGenerator<Row[]> {
      const page: Row[] = [];
      // A crash leaves this fact, which in a later backup would say that a redo log is missing.
      const filter = table === "facts" ? ` where name <> '${REDO_FACT}'` : "";
      for (const row of database.prepare(`select * from ${table}${filter}`).raw().iterate()) {
        if (page.push(row as Row) === COPY_ROWS) yield page.splice(0);
      }
      if (page.length) yield page;
    },
    run: async (writes) => connection.run(writes),
  };
}

function postgresSide(session: PostgresSession): Side {
  return {
    async *pages(table: string): AsyncGenerator<Row[]> {
      await session.query(`declare copied no scroll cursor for select * from ${table}`);
      const fetch = (): Promise<object[]> => session.query(`fetch ${COPY_ROWS} from copied`);
      for (let page = await fetch(); page.length; page = await fetch()) yield page.map(Object.values);
      await session.query("close copied");
    },
    run: (writes) => session.run(writes),
  };
}

/** A sum of the rows' hashes, since the databases give rows in different orders. */
async function digestOf(pages: AsyncIterable<Row[]>, use?: (page: Row[]) => Promise<void>): Promise<[number, bigint]> {
  let [count, sum] = [0, 0n];
  for await (const page of pages) {
    for (const row of page) {
      const hash = createHash("sha256");
      hash.update(JSON.stringify(row.map((cell) => (cell instanceof Uint8Array ? [cell.length] : cell))));
      for (const cell of row) if (cell instanceof Uint8Array) hash.update(cell);
      sum += BigInt(`0x${hash.digest("hex")}`);
    }
    count += page.length;
    await use?.(page);
  }
  return [count, sum];
}

async function copyTables(tables: string[], from: Side, to: Side): Promise<Counts> {
  const counts: Counts = {};
  for (const table of tables) {
    const insert = (rows: Row[]): Promise<void> =>
      to.run([{ sql: `insert into ${table} values (${rows[0].map(() => "?")})`, rows }]);
    const sent = await digestOf(from.pages(table), insert);
    if (`${await digestOf(to.pages(table))}` !== `${sent}`)
      throw new OrixError(`The table ${table} does not read back as it was written. Check the database and its disk.`);
    counts[table] = sent[0];
  }
  return counts;
}

/** The store as it is at one instant, while its servers go on. The file has the same format, and neither is migrated. */
export async function copyToSqlite(from: PostgresLocation, path: string): Promise<Counts> {
  const session = await openSession(from, async ({ query }) => {
    await query("begin isolation level repeatable read, read only");
  });
  let database: Sqlite.Database | undefined;
  try {
    const format = await readFormat(session);
    if (format === 0) throw new OrixError(`${from.url} has no store yet. Check the URL, or run "orix serve" first.`);
    refuseNewer(from.url, format, MIGRATIONS.length);
    database = connect(path, MIGRATIONS.slice(0, format)).exec("begin");
    const counts = await copyTables(tablesIn(database), postgresSide(session), sqliteSide(database));
    database.exec("commit");
    return counts;
  } finally {
    database?.close();
    await session.close();
  }
}

/** The rows, if the database has just those of the file, as it has after a move. Undefined if it has none. */
async function alreadyThere(tables: string[], from: Side, to: Side, url: string): Promise<Counts | undefined> {
  const found = new Map<string, [number, bigint]>();
  for (const table of tables) found.set(table, await digestOf(to.pages(table)));
  if ([...found.values()].every(([count]) => count === 0)) return undefined;
  for (const [table, digest] of found) {
    if (`${await digestOf(from.pages(table))}` === `${digest}`) continue;
    throw new OrixError(`${url} already holds a store that differs from this one. Give "store" an empty database.`);
  }
  return Object.fromEntries([...found].map(([table, [count]]) => [table, count]));
}

async function continueNumbering({ query }: PostgresSession): Promise<void> {
  const keys = await query<{ name: string; key: string }>(`select table_name as name, column_name as key
    from information_schema.columns where table_schema = current_schema() and is_identity = 'YES'`);
  for (const { name, key } of keys) {
    await query(`select setval(pg_get_serial_sequence(?, ?), max(${key})) from ${name}`, name, key);
  }
}

/** The file is left as it is, even if its format is older. */
export async function copyToPostgres(path: string, to: PostgresLocation): Promise<Counts> {
  const database = readCurrent(path, MIGRATIONS);
  let session: PostgresSession | undefined;
  try {
    session = await openSession(to);
    if ((await takeLocks(session, [Lock.member])).length === 0)
      throw new OrixError(`A server or another move is using ${to.url}. Stop it first.`);
    await session.query("begin");
    const job = [tablesIn(database), sqliteSide(database), postgresSide(session)] as const;
    const counts = (await alreadyThere(...job, to.url)) ?? (await copyTables(...job));
    await continueNumbering(session);
    await session.query("commit");
    return counts;
  } finally {
    database.close();
    await session?.close();
  }
}
