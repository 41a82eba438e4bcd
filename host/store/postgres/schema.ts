// Makes the tables, in a schema of their own.

import { OrixError } from "../../base/errors.ts";
import type { Sql } from "../driver.ts";
import { LOCK_CLASS, Lock } from "../locks.ts";
import { STORE_VERSION, TABLES } from "../tables.ts";
import { columnsOf } from "./dialect.ts";
import { SCHEMA } from "./settings.ts";

/** Undefined if the database has no store. */
async function versionIn({ query }: Sql): Promise<number | undefined> {
  const found = await query("select 1 from pg_tables where schemaname = ? and tablename = 'format'", SCHEMA);
  return found.length ? (await query<{ version: number }>("select version from format"))[0].version : undefined;
}

async function create({ query }: Sql, url: string): Promise<void> {
  const [{ encoding }] = await query<{ encoding: string }>("select current_setting('server_encoding') as encoding");
  // One name that it could not hold would fail every commit. SQL_ASCII takes any bytes.
  if (encoding !== "UTF8" && encoding !== "SQL_ASCII")
    throw new OrixError(
      `${url} is in ${encoding}. Make a database with "createdb --encoding UTF8 --template template0".`,
    );
  const schemas = await query("select 1 from pg_namespace where nspname = ?", SCHEMA);
  if (schemas.length === 0) await query(`create schema ${SCHEMA}`);
  for (const [name, columns] of Object.entries(TABLES)) await query(`create table ${name} (${columnsOf(columns)})`);
  await query("create table outcomes (session text primary key, commits bigint not null, made timestamptz not null)");
  await query(`create table format as select ${STORE_VERSION} as version`);
}

/** `session` is one connection. */
export async function ensureTables(session: Sql, url: string): Promise<void> {
  if ((await versionIn(session)) === undefined) {
    await session.query("begin");
    await session.query("select pg_advisory_xact_lock(?, ?)", LOCK_CLASS, Lock.door);
    if ((await versionIn(session)) === undefined) await create(session, url);
    await session.query("commit");
  }
  const found = await versionIn(session);
  if (found === STORE_VERSION) return;
  throw new OrixError(`${url} is a store of format ${found}, and this orix reads ${STORE_VERSION}. Upgrade orix.`);
}
