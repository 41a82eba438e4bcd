// The stretches in a store: making those that it lacks, and holding those that it has to the log.

import { type Sql, type Write, write } from "../../store/driver.ts";
import { LOG, type LogId, type Store } from "../../store/store.ts";
import { FRAME_WORK, UNSURVEYED_WORK } from "../limits.ts";
import { type Log, refresh } from "../source/segments.ts";
import { storeSource } from "../source/source.ts";
import { adoptStretches, type Stretch, stretchesOf, surveyable } from "../summaries/chunks.ts";
import { damaged, inflated } from "../summaries/parts.ts";

/** A reading is two cells at the least. */
const BEHIND = `select device, number as serial from logs where ? <= (
  select sum(2 * readings + ${FRAME_WORK}) from frames where frames.log = logs.id and frames.number >= coalesce(
    (select next from surveys where surveys.log = logs.id order by surveys.first desc limit 1), logs.first))
  order by id`;
const ADD = `insert into surveys values (${LOG}, ?, ?, ?, ?) on conflict do nothing`;

/** The logs that have much that is not surveyed. This reads all such frames. */
export function logsBehind(sql: Sql): Promise<LogId[]> {
  return sql.query(BEHIND, UNSURVEYED_WORK);
}

async function openLog(store: Store, id: LogId): Promise<Log> {
  const log: Log = { name: id.device, source: storeSource(store, id), segments: [] };
  await refresh(log);
  return log;
}

/** A write for each stretch that the store lacks. They must be committed in order. */
export async function* missingStretches(store: Store, id: LogId): AsyncGenerator<Write> {
  const log = await openLog(store, id);
  await adoptStretches(log);
  for (const segment of surveyable(log).filter(({ cover }) => !cover)) {
    for await (const { first, end, parts } of stretchesOf(log, segment))
      yield { sql: ADD, rows: [...parts].map(([part, bytes]) => [id.device, id.serial, first, part, end, bytes]) };
  }
}

/** Makes the log's stretches anew, and gives their number. */
export async function summariseLog(store: Store, id: LogId): Promise<number> {
  await store.commit([], [write(`delete from surveys where log = ${LOG}`, id.device, id.serial)]);
  let count = 0;
  for await (const stretch of missingStretches(store, id)) {
    await store.commit([], [stretch]);
    count++;
  }
  return count;
}

async function isStored(sql: Sql, { device, serial }: LogId, { first, parts }: Stretch): Promise<boolean> {
  const text = `select part, bytes from surveys where log = ${LOG} and first = ?`;
  const rows = await sql.query<{ part: string; bytes: Uint8Array }>(text, device, serial, first);
  // Another release of zlib may pack the same content in other bytes.
  const isSame = (a: Uint8Array, b: Uint8Array): boolean => !Buffer.compare(a, b) || inflated(a).equals(inflated(b));
  return (
    rows.length === parts.size && rows.every(({ part, bytes }) => parts.has(part) && isSame(bytes, parts.get(part)!))
  );
}

/** Makes each stored stretch again from the frames, and throws if one differs. */
export async function checkStretches(store: Store, id: LogId): Promise<void> {
  // These are listed first, so that the log reaches as far as they do.
  const text = `select distinct first from surveys where log = ${LOG} order by 1`;
  const stored = (await store.query<{ first: number }>(text, id.device, id.serial)).map(({ first }) => first);
  if (stored.length === 0) return;
  const log = await openLog(store, id);
  const segments = surveyable(log);
  const unchecked = new Set(stored.filter((first) => first >= segments[0]?.base.number));
  for (const segment of segments) {
    const [next] = unchecked;
    if (!(next < segment.end)) continue;
    for await (const stretch of stretchesOf(log, segment))
      if (unchecked.has(stretch.first) && (await isStored(store, id, stretch))) unchecked.delete(stretch.first);
  }
  const [wrong] = unchecked;
  if (wrong !== undefined) throw damaged(`do not match the log from frame ${wrong}`);
}
