// A corrupt page of the outbox fails every commit that adds or removes an item near it. SQLite cannot drop such a
// table, so it is renamed, and its readable rows go into a new one. The next start salvages the file as a whole.

import { type Sql, StoreDamaged, type Write, write } from "./driver.ts";
import { readEnd } from "./outbox.ts";
import type { Store } from "./store.ts";

type Selection = [where: string, ...bounds: number[]];

async function isReadable(sql: Sql, [where, ...bounds]: Selection): Promise<boolean> {
  try {
    await sql.query(`select sum(length(item)), max(checksum) from outbox ${where}`, ...bounds);
    return true;
  } catch (error) {
    if (error instanceof StoreDamaged) return false;
    throw error;
  }
}

/** By bisection. A range also reads the row after its last, which may be on the corrupt page. */
async function readableParts(sql: Sql, first: number, end: number): Promise<Selection[]> {
  const whole: Selection =
    end - first === 1 ? ["where position = ?", first] : ["where position >= ? and position < ?", first, end];
  if (await isReadable(sql, whole)) return [whole];
  if (end - first <= 1) return [];
  const middle = Math.floor((first + end) / 2);
  return [...(await readableParts(sql, first, middle)), ...(await readableParts(sql, middle, end))];
}

/** Keeps the items from `first` on. False if no page is corrupt. PostgreSQL's pages are its administrator's to repair. */
export async function repairOutbox(store: Store, first: number): Promise<boolean> {
  if (store.sharing || (await isReadable(store, [""]))) return false;
  const tables = await store.query<{ name: string; sql: string }>("select * from sqlite_schema where type = 'table'");
  const damaged = `outbox_damaged_${tables.length}`;
  const copy = ([where, ...bounds]: Selection): Write =>
    write(`insert or ignore into outbox select * from ${damaged} ${where}`, ...bounds);
  const copies = (await readableParts(store, first, await readEnd(store))).map(copy);
  const create = tables.find(({ name }) => name === "outbox")!.sql;
  // Not through the committer, whose commits fail until this is done.
  await store.commit([], [write(`alter table outbox rename to ${damaged}`), write(create), ...copies]);
  return true;
}
