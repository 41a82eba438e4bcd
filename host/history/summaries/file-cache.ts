// A file holds no states or summaries, so opening one replays it. The result can be cached on disk. The key is the
// chain's head, which each opening computes from every frame, so a file that has changed misses the cache.

import { createHash, randomUUID } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { sha256 } from "../../base/node-crypto.ts";
import { LogCursor } from "../../log/cursor.ts";
import { decodeCbor, encodeCbor } from "../../pack/cbor.ts";
import { CACHE_BYTES_MAX, CACHED_SEGMENTS_MIN } from "../limits.ts";
import { kernels, type Log, stateOf } from "../source/segments.ts";
import { inflateAll, parseHeader, SUMMARY_VERSION } from "./parts.ts";
import { attachSummary, summariseWith } from "./segment.ts";

/** By segment. It is kept as CBOR: the bytes of `v8.serialize` depend on which code the engine has optimised. */
type CacheEntry = [state: Uint8Array, parts: [string, Uint8Array][]][];

/** Entries of an earlier one are never found, and so are made again. */
const CACHE_VERSION = 2;
const DIGEST_BYTES = 32;

async function replayThrough(log: Log): Promise<void> {
  const [first] = log.segments;
  let { bundle } = first;
  const cursor = new LogCursor({ kernelOf: () => kernels.of(bundle), state: await stateOf(log, first), spans: [] });
  for (const segment of log.segments) {
    bundle = segment.bundle;
    attachSummary(segment, await summariseWith(log, segment, cursor, { keepsState: true }));
  }
  cursor.dispose();
}

function readEntry(path: string): CacheEntry | undefined {
  try {
    const bytes = readFileSync(path);
    if (!sha256(bytes.subarray(DIGEST_BYTES)).equals(bytes.subarray(0, DIGEST_BYTES))) return undefined;
    utimesSync(path, new Date(), new Date());
    return decodeCbor(bytes.subarray(DIGEST_BYTES)) as CacheEntry;
  } catch {
    // It is missing, so the file is replayed.
    return undefined;
  }
}

/** Removes those that were used longest ago. */
function trim(folder: string): void {
  const entries = readdirSync(folder).map((name) => ({ name, stats: statSync(join(folder, name)) }));
  let bytes = 0;
  for (const { name, stats } of entries.sort((a, b) => b.stats.mtimeMs - a.stats.mtimeMs)) {
    bytes += stats.size;
    if (bytes > CACHE_BYTES_MAX) rmSync(join(folder, name));
  }
}

function writeEntry(path: string, entry: CacheEntry): void {
  try {
    const [bytes, partial] = [encodeCbor(entry), `${path}.${randomUUID()}`];
    if (bytes.length > CACHE_BYTES_MAX) return;
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    writeFileSync(partial, Buffer.concat([sha256(bytes), bytes]), { mode: 0o600 });
    renameSync(partial, path);
    trim(dirname(path));
  } catch {
    // A read-only or full disk only costs the next caller a replay.
  }
}

/** Gives each segment its state and its summary. `head` is the chain's after the last frame. */
export async function summariseFile(log: Log, head: Uint8Array, cacheFolder: string | undefined): Promise<void> {
  const [first] = log.segments;
  // The head covers neither the log's name, nor where the file starts, nor the state that it starts from.
  const key = createHash("sha256").update(
    JSON.stringify([CACHE_VERSION, SUMMARY_VERSION, log.name, first.base.number]),
  );
  key.update(head).update((await stateOf(log, first)) ?? "");
  const path = cacheFolder && join(cacheFolder, key.digest("hex"));
  const entry = path && readEntry(path);
  if (entry) {
    const parts = entry.map(([, list]) => new Map(list));
    const headers = inflateAll(parts.map((each) => each.get("cover"))).map(parseHeader);
    for (const [i, segment] of log.segments.entries())
      Object.assign(segment, { state: entry[i][0], parts: parts[i], header: headers[i] });
    return;
  }
  await replayThrough(log);
  if (!path || log.segments.length < CACHED_SEGMENTS_MIN) return;
  const made: CacheEntry = log.segments.map(({ state, parts }) => [state!, [...parts!]]);
  writeEntry(path, made);
}
