// PostgreSQL's advisory locks, by which servers share a store. A lock lasts as long as the session that took it.

import type { Sql } from "./driver.ts";
import { SILENCE_MS } from "./limits.ts";

/** The first half of each lock's key: "orix" in ASCII. */
export const LOCK_CLASS = 0x6f726978;

/** The second half. Those from 0 to 255 are the shards'. */
export const Lock = {
  /** Its holder does what only one hub may. */
  lead: 256,
  /** Every server holds it: shared by hubs, and whole by a server that must be alone. */
  member: 257,
  /** Held for a moment, to migrate the store or to join it. */
  admission: 258,
} as const;

const HELD = `from pg_locks where locktype = 'advisory' and classid = ${LOCK_CLASS} and objsubid = 2 and granted
  and database = (select oid from pg_database where datname = current_database())`;
const EACH = "from unnest(cast(? as integer[])) as lock";

export function heldLocks(sql: Sql): Promise<{ lock: number; holder: number; isOwn: boolean }[]> {
  return sql.query(`select cast(objid as bigint) as lock, pid as holder, pid = pg_backend_pid() as "isOwn" ${HELD}`);
}

export async function countServers(sql: Sql): Promise<number> {
  return (await sql.query(`select 1 ${HELD} and objid = ${Lock.member}`)).length;
}

/** Gives those that were free. */
export async function takeLocks(session: Sql, locks: number[], isShared = false): Promise<number[]> {
  const sql = `select lock ${EACH} where pg_try_advisory_lock${isShared ? "_shared" : ""}(${LOCK_CLASS}, lock)`;
  return (await session.query<{ lock: number }>(sql, `{${locks}}`)).map(({ lock }) => lock);
}

export async function waitForLock(session: Sql, lock: number): Promise<void> {
  await session.query(`select pg_advisory_lock(${LOCK_CLASS}, ?)`, lock);
}

export async function releaseLocks(session: Sql, locks: number[]): Promise<void> {
  await session.query(`select pg_advisory_unlock(${LOCK_CLASS}, lock) ${EACH}`, `{${locks}}`);
}

/**
 * Ends the sessions of servers that are frozen or cut off, and of commands that are so amid a commit. PostgreSQL's own
 * timeouts would miss one that stopped halfway through sending.
 */
export async function endSilentSessions(sql: Sql): Promise<void> {
  await sql.query(`select pg_terminate_backend(pid) from pg_stat_activity
    where datname = current_database() and application_name like 'orix %' and wait_event = 'ClientRead'
    and pid <> pg_backend_pid()
    and state_change < now() - interval '${SILENCE_MS} ms' and (backend_xid is not null or pid in (select pid ${HELD}))`);
}
