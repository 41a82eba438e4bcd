// Copies every table between SQLite and PostgreSQL, in one transaction, which is committed only if all reads back.

import { createHash } from "node:crypto";
import type Sqlite from "better-sqlite3";
import { OrixError } from "../base/errors.ts";
import type { Parameter, Write } from "./driver.ts";
import { COPY_ROWS } from "./limits.ts";
import { Lock, takeLocks } from "./locks.ts";
import type { PostgresLocation } from "./open.ts";
import { openSession } from "./postgres/driver.ts";
import type { PostgresSession } from "./postgres/session.ts";
import { Database, openSqlite } from "./sqlite.ts";
import { TABLES } from "./tables.ts";

type Row = Parameter[];

/** The number of rows, by table. */
export type Counts = Record<string, number>;

interface Side {
  pages(table: string): AsyncIterable<Row[]>;
  run(writes: Write[]): Promise<void>;
}

function sqliteSide(database: Sqlite.Database): Side {
  return {
    async *pages(table: string): AsyncGenerator<Row[]> {
      const page: Row[] = [];
      for (const row of database.prepare(`select * from ${table}`).raw().iterate()) {
        if (page.push(row as Row) === COPY_ROWS) yield page.splice(0);
      }
      if (page.length) yield page;
    },
    async run(writes: Write[]): Promise<void> {
      for (const { sql, rows } of writes) {
        const statement = database.prepare(sql);
        for (const row of rows) statement.run(row);
      }
    },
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

async function copyTables(from: Side, to: Side): Promise<Counts> {
  const counts: Counts = {};
  for (const table of Object.keys(TABLES)) {
    const insert = (rows: Row[]): Promise<void> =>
      to.run([{ sql: `insert into ${table} values (${rows[0].map(() => "?")})`, rows }]);
    const sent = await digestOf(from.pages(table), insert);
    if (`${await digestOf(to.pages(table))}` !== `${sent}`)
      throw new OrixError(`The table ${table} does not read back as it was written. Check the database and its disk.`);
    counts[table] = sent[0];
  }
  return counts;
}

async function withBoth(
  path: string,
  location: PostgresLocation,
  job: (database: Sqlite.Database, session: PostgresSession) => Promise<Counts>,
): Promise<Counts> {
  // This makes the tables of a new file, and checks the format of an old one.
  await openSqlite(path).close();
  const session = await openSession(location);
  const database = new Database(path);
  try {
    database.exec("begin");
    return await job(database, session);
  } finally {
    database.close();
    await session.close();
  }
}

/** The store as it is at one instant, while its servers go on. */
export function copyToSqlite(from: PostgresLocation, path: string): Promise<Counts> {
  return withBoth(path, from, async (database, session) => {
    await session.query("begin isolation level repeatable read, read only");
    const counts = await copyTables(postgresSide(session), sqliteSide(database));
    database.exec("commit");
    return counts;
  });
}

/** The rows, if the database has just those of the file, as it has after a move. Undefined if it has none. */
async function alreadyThere(from: Side, to: Side, url: string): Promise<Counts | undefined> {
  const found = new Map<string, [number, bigint]>();
  for (const table of Object.keys(TABLES)) found.set(table, await digestOf(to.pages(table)));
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

export function copyToPostgres(path: string, to: PostgresLocation): Promise<Counts> {
  return withBoth(path, to, async (database, session) => {
    if ((await takeLocks(session, [Lock.member])).length === 0)
      throw new OrixError(`A server or another move is using ${to.url}. Stop it first.`);
    await session.query("begin");
    const sides = [sqliteSide(database), postgresSide(session)] as const;
    const counts = (await alreadyThere(...sides, to.url)) ?? (await copyTables(...sides));
    await continueNumbering(session);
    await session.query("commit");
    return counts;
  });
}
