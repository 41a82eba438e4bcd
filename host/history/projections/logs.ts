// Where a filler's logs come from: a store, or a file.

import { hex } from "../../base/bytes.ts";
import type { Parameter } from "../../store/driver.ts";
import type { Store } from "../../store/store.ts";
import { WORLDS_A_BATCH } from "../query/limits.ts";
import { readLogFile } from "../source/file-source.ts";
import { storeSource } from "../source/source.ts";
import { type Listed, type Listing, listOf, WORLD_LIST } from "./runner.ts";

interface LogRow {
  id: number;
  device: string;
  serial: number;
  first: number;
  forked_at: number | null;
  settled: number;
  head: Uint8Array | null;
}

interface StoredLog extends Listed {
  id: number;
  /** Frames that have been read ahead. */
  ready?: { first: number; frames: Uint8Array[] };
}

const LOGS = `select id, device, number as serial, first, forked_at, settled,
  (select head from frames f where f.log = l.id and f.number = l.settled - 1) as head
  from logs l where settled > first and device in (${WORLD_LIST}) order by id`;

const RANGE = `(${Array(3).fill("cast(? as bigint)")})`;
const FRAMES = `select f.log, f.bytes from (values ${Array(WORLDS_A_BATCH).fill(RANGE)}) as wanted cross join frames f
  where f.log = wanted.column1 and f.number >= wanted.column2 and f.number < wanted.column3 order by f.log, f.number`;

const hexIfAny = (bytes: Uint8Array | null | undefined): string | undefined => (bytes ? hex(bytes) : undefined);

function listed(store: Store, row: LogRow): StoredLog {
  const { id, device, serial, first: start, settled: end } = row;
  const source = storeSource(store, row);
  async function frames(first: number, last: number): Promise<Uint8Array> {
    const { ready } = log;
    return ready?.first === first && ready.frames.length === last - first
      ? Buffer.concat(ready.frames)
      : source.frames(first, last);
  }
  const log: StoredLog = {
    id,
    name: device,
    world: device,
    serial,
    start,
    end,
    first: Math.max(start, row.forked_at ?? 0),
    source: { ...source, frames },
    headAfter: async (count) => hexIfAny(count === end ? row.head : (await store.frames(row, count - 1, 1))[0]?.head),
  };
  return log;
}

/** A query for each log would cost more than its new frame does, so they are read many at a time. */
export function storeListing(store: Store): Listing {
  return {
    logs: async (worlds) => (await store.query<LogRow>(LOGS, ...listOf(worlds))).map((row) => listed(store, row)),
    async expect(all: [StoredLog, number, number][]): Promise<void> {
      const wanted = all.slice(0, WORLDS_A_BATCH);
      if (wanted.length === 0) return;
      const ranges: Parameter[] = Array(3 * WORLDS_A_BATCH).fill(0);
      const byId = new Map<number, Uint8Array[]>();
      for (const [i, [log, first, end]] of wanted.entries()) {
        ranges.splice(3 * i, 3, log.id, first, end);
        log.ready = { first, frames: [] };
        byId.set(log.id, log.ready.frames);
      }
      for (const { log, bytes } of await store.query<{ log: number; bytes: Uint8Array }>(FRAMES, ...ranges))
        byId.get(log)!.push(bytes);
    },
  };
}

export async function fileListing(path: string): Promise<Listing & { name: string }> {
  const { name, source } = readLogFile(path);
  const { start, end } = await source.extent(0);
  const log = {
    name,
    world: name,
    serial: 1,
    start,
    first: start,
    end,
    source,
    headAfter: async (count: number) => `${count}`,
  };
  return { name, logs: async () => [log] };
}
