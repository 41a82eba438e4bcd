// Plot summaries as a projection. Each chunk is stored once and never changes, so a log's last chunk is its progress.

import { OrixError } from "../../../base/errors.ts";
import { type Sql, type Write, write } from "../../../store/driver.ts";
import { LOG, type LogId, type Store } from "../../../store/store.ts";
import { FRAME_WORK } from "../../limits.ts";
import { canStartChunk } from "../../summaries/chunks.ts";
import type { ChunkParts } from "../../summaries/parts.ts";
import { OPEN_SUMMARIES_BYTES, openSummaryBytes, SUMMARY_BATCH_BYTES, SUMMARY_DUE_WORK } from "../limits.ts";
import { basesOf, keyOf, type ListedLog, storeListing } from "../logs.ts";
import type { Projection } from "../projection.ts";
import { ProjectionRunner } from "../runner.ts";
import { type ChunkRange, SummarySink } from "./sink.ts";

/** A reading is two cells at the least. */
const BEHIND = `select device, number as serial from logs where ? <= (
  select sum(2 * readings + ${FRAME_WORK}) from frames where frames.log = logs.id and frames.number >= coalesce(
    (select next from surveys where surveys.log = logs.id order by surveys.first desc limit 1), logs.first))
  order by id`;
const LAST = `select first, next as "end" from surveys where log = ${LOG} order by first desc limit 1`;
const ADD = `insert into surveys values (${LOG}, ?, ?, ?, ?) on conflict do nothing`;

export type SummaryChunk = ChunkRange & { log: LogId; parts: ChunkParts };

export interface SummaryStore {
  lastChunk(log: LogId): Promise<ChunkRange | undefined>;
  add(chunks: SummaryChunk[]): Promise<void>;
}

export function summaryStore(sql: Sql, commit: (writes: Write[]) => Promise<void>): SummaryStore {
  const writeOf = ({ log, first, end, parts }: SummaryChunk): Write => ({
    sql: ADD,
    rows: [...parts].map(([part, bytes]) => [log.device, log.serial, first, part, end, bytes]),
  });
  return {
    lastChunk: async ({ device, serial }) => (await sql.query<ChunkRange>(LAST, device, serial))[0],
    add: (chunks) => commit(chunks.map(writeOf)),
  };
}

/** The logs that have much that is not summarised. This reads all such frames. */
export function logsBehind(sql: Sql): Promise<LogId[]> {
  return sql.query(BEHIND, SUMMARY_DUE_WORK);
}

export class SummaryProjection implements Projection<SummarySink> {
  private readonly store: SummaryStore;
  private readonly due = new Set<string>();
  /** By log, the room that each kept sink has been given. */
  private readonly cachedBytes = new Map<string, number>();
  private readonly chunks: SummaryChunk[] = [];
  private batchBytes = 0;

  constructor(store: SummaryStore) {
    this.store = store;
  }

  /** A log gets a sink only when it is due, since most of a fleet's logs take days to fill a chunk. */
  markDue(logs: LogId[]): this {
    for (const { device, serial } of logs) this.due.add(keyOf(device, serial));
    return this;
  }

  get isFull(): boolean {
    return this.batchBytes >= SUMMARY_BATCH_BYTES;
  }

  async sinkFor(log: ListedLog, cached: SummarySink | undefined): Promise<SummarySink | undefined> {
    const { key } = log;
    this.cachedBytes.delete(key);
    if (!this.due.delete(key)) return cached && cached.from >= log.start ? cached : undefined;
    const id = { device: log.world, serial: log.serial };
    const last = await this.store.lastChunk(id);
    const previous = last && last.first >= log.start ? last : undefined;
    const from = previous?.end ?? (await basesOf(log)).find(canStartChunk)?.number ?? log.end;
    if (from === cached?.from) return cached;
    if (from >= log.end) return undefined;
    return new SummarySink(log.world, from, previous?.first, {
      addChunk: (chunk) => {
        this.chunks.push({ ...chunk, log: id });
        for (const bytes of chunk.parts.values()) this.batchBytes += bytes.length;
      },
      canCache: (entities) => {
        const total = [...this.cachedBytes.values()].reduce((sum, bytes) => sum + bytes, openSummaryBytes(entities));
        if (total <= OPEN_SUMMARIES_BYTES) this.cachedBytes.set(key, openSummaryBytes(entities));
        return this.cachedBytes.has(key);
      },
    });
  }

  async commit(): Promise<void> {
    this.batchBytes = 0;
    if (this.chunks.length) await this.store.add(this.chunks.splice(0));
  }
}

/** Makes the log's chunks anew, and gives their number. */
export async function summariseLog(store: Store, log: LogId): Promise<number> {
  await store.commit([], [write(`delete from surveys where log = ${LOG}`, log.device, log.serial)]);
  let count = 0;
  function commit(writes: Write[]): Promise<void> {
    count += writes.length;
    return store.commit([], writes);
  }
  const projection = new SummaryProjection(summaryStore(store, commit)).markDue([log]);
  const [damage] = await new ProjectionRunner([projection], storeListing(store)).run([log.device]);
  if (damage) throw new OrixError(`The stored log of "${log.device}" is damaged. ${damage.fault} Restore a backup.`);
  return count;
}
