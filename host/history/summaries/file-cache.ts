// A file has no states, so opening one replays it. What that finds can be kept under the chain's head, which each
// opening works out afresh from every frame: a file that has changed finds nothing.

import { createHash, randomUUID } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { deserialize, serialize } from "node:v8";
import { sha256 } from "../../base/node-crypto.ts";
import { LogCursor } from "../../log/cursor.ts";
import { CACHE_BYTES_MAX, CACHED_SEGMENTS_MIN } from "../limits.ts";
import { kernelOf, type Log, type Segment, stateOf } from "../source/segments.ts";
import { follow } from "./builder.ts";
import { partsOf, SURVEY_VERSION } from "./parts.ts";

type Found = Pick<Segment, "state" | "cover" | "parts">[];

const DIGEST_BYTES = 32;

async function replayThrough(log: Log): Promise<void> {
  const [first] = log.segments;
  let { bundle } = first;
  const cursor = new LogCursor({ kernelOf: () => kernelOf(bundle), state: await stateOf(log, first), spans: [] });
  for (const segment of log.segments) {
    bundle = segment.bundle;
    const onBase = (): void => {
      segment.state = cursor.world.state();
    };
    const summary = await follow(log, segment, cursor, { onBase });
    [segment.cover, segment.parts] = partsOf(summary, bundle.schema, { end: segment.end, isSteady: false });
  }
  cursor.dispose();
}

function recall(path: string): Found | undefined {
  try {
    const bytes = readFileSync(path);
    if (!sha256(bytes.subarray(DIGEST_BYTES)).equals(bytes.subarray(0, DIGEST_BYTES))) return undefined;
    utimesSync(path, new Date(), new Date());
    return deserialize(bytes.subarray(DIGEST_BYTES));
  } catch {
    // Missing, or written by a later Node: the file is replayed.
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

function remember(path: string, found: Found): void {
  try {
    const [bytes, partial] = [serialize(found), `${path}.${randomUUID()}`];
    if (bytes.length > CACHE_BYTES_MAX) return;
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    writeFileSync(partial, Buffer.concat([sha256(bytes), bytes]), { mode: 0o600 });
    renameSync(partial, path);
    trim(dirname(path));
  } catch {
    // A read-only or full disk only costs the next caller a replay.
  }
}

/** Gives each segment its state and its survey. `head` is the chain's after the last frame. */
export async function surveyFile(log: Log, head: Uint8Array, cacheFolder: string | undefined): Promise<void> {
  const [first] = log.segments;
  // The head covers neither the log's name, nor where the file starts, nor the state that it starts from.
  const key = createHash("sha256").update(JSON.stringify([SURVEY_VERSION, log.name, first.base.number]));
  key.update(head).update((await stateOf(log, first)) ?? "");
  const path = cacheFolder && join(cacheFolder, key.digest("hex"));
  const found = path && recall(path);
  if (found) {
    for (const [i, segment] of log.segments.entries()) Object.assign(segment, found[i]);
    return;
  }
  await replayThrough(log);
  if (path && log.segments.length >= CACHED_SEGMENTS_MIN)
    remember(
      path,
      log.segments.map(({ state, cover, parts }) => ({ state, cover, parts })),
    );
}
