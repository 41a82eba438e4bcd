// Makes and migrates the tables, in a schema of their own. One process migrates at a time, and only while no server
// is on the store, since a server that is there has the older format.

import { OrixError } from "../../base/errors.ts";
import type { Sql } from "../driver.ts";
import { MIGRATION_WAIT_MS } from "../limits.ts";
import { countServers, LOCK_CLASS, Lock } from "../locks.ts";
import { MIGRATIONS } from "../migrations/all.ts";
import { type Migration, migrationFailed, refuseNewer, usedByOlder } from "../migrations/migration.ts";
import { columnsOf } from "./dialect.ts";
import { SCHEMA } from "./settings.ts";

/** Every commit writes to this table, and each migration renames it. That fences off writers of an older format. */
export function outcomesTable(format: number): string {
  return format > 1 ? `outcomes_${format}` : "outcomes";
}

/** 0 if the database has no store. */
export async function readFormat({ query }: Sql): Promise<number> {
  const found = await query("select 1 from pg_tables where schemaname = ? and tablename = 'format'", SCHEMA);
  return found.length ? (await query<{ version: number }>("select version from format"))[0].version : 0;
}

async function createSchema({ query }: Sql, url: string): Promise<void> {
  const [{ encoding }] = await query<{ encoding: string }>("select current_setting('server_encoding') as encoding");
  // One name that it could not hold would fail every commit. SQL_ASCII takes any bytes.
  if (encoding !== "UTF8" && encoding !== "SQL_ASCII")
    throw new OrixError(
      `${url} is in ${encoding}. Make a database with "createdb --encoding UTF8 --template template0".`,
    );
  const schemas = await query("select 1 from pg_namespace where nspname = ?", SCHEMA);
  if (schemas.length === 0) await query(`create schema ${SCHEMA}`);
  await query("create table outcomes (session text primary key, commits bigint not null, made timestamptz not null)");
  await query("create table format as select 0 as version");
}

function translate(sql: string): string {
  const columns = /^(create table \w+ \(|alter table \w+ add column )(.*)/s;
  return sql.replace(columns, (_all, head, rest) => head + columnsOf(rest));
}

async function runSteps({ query }: Sql, url: string, format: number, migrations: Migration[]): Promise<void> {
  try {
    await query(`set local lock_timeout = ${MIGRATION_WAIT_MS}`);
    for (const sql of migrations.slice(format).flat()) await query(translate(sql));
  } catch (error) {
    if (format === 0) throw error;
    throw migrationFailed(url, format, (error as Error).message, "Check the database and its disk, and try again.");
  }
}

/** `session` is one connection, which the caller closes if this throws. */
export async function migrate(session: Sql, url: string, migrations = MIGRATIONS): Promise<void> {
  const current = migrations.length;
  if ((await readFormat(session)) === current) return;
  await session.query("begin");
  await session.query("select pg_advisory_xact_lock(?, ?)", LOCK_CLASS, Lock.admission);
  const format = await readFormat(session);
  refuseNewer(url, format, current);
  if (format < current) {
    if (format === 0) await createSchema(session, url);
    else if ((await countServers(session)) > 0) throw usedByOlder(url, format);
    if (current > 1) await session.query(`alter table ${outcomesTable(format)} rename to ${outcomesTable(current)}`);
    await runSteps(session, url, format, migrations);
    await session.query("update format set version = ?", current);
  }
  await session.query("commit");
}

/** An older store is migrated inside the snapshot's transaction, which is never committed. */
export async function beginSnapshot(session: Sql, url: string, migrations: Migration[]): Promise<void> {
  await session.query("begin isolation level repeatable read");
  // The first query fixes the instant.
  const format = await readFormat(session);
  refuseNewer(url, format, migrations.length);
  if (format === 0) await createSchema(session, url);
  await runSteps(session, url, format, migrations);
  await session.query("set transaction read only");
}
