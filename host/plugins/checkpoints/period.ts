// Finds the frames of a stored log that cover a period. They start at a base record, and end where a replay settles.

import type { Schema } from "../../axion/schema.ts";
import { hex } from "../../base/bytes.ts";
import { Reader } from "../../base/cbor-reader.ts";
import { LogCursor } from "../../log/cursor.ts";
import { dropPastSpans, spanOfInput } from "../../log/timeline.ts";
import { decodeBundle } from "../../pack/bundle.ts";
import { readBases } from "../../store/forwarding.ts";
import { framePages, type LogRecord, type Store } from "../../store/store.ts";
import { type BaseFrame, readFrame } from "../../world/frame.ts";

/** The last base record before the log's clock first reaches `utcMs`. */
export async function baseAt(store: Store, log: LogRecord, utcMs: number): Promise<number> {
  let found = log.first;
  for (const { number } of await readBases(store, log)) {
    const [{ bytes }] = await store.frames(log, number, 1);
    const { worldMs, utcOffsetMs } = readFrame(new Reader(bytes)) as BaseFrame;
    if (utcOffsetMs === undefined) continue;
    if (worldMs + utcOffsetMs >= utcMs || number >= log.settled) break;
    found = number;
  }
  return found;
}

/** Where to cut the log: after the first input past `utcMs`, which fires the earlier timers. Undefined for no cut. */
export async function endAfter(store: Store, log: LogRecord, utcMs: number): Promise<number | undefined> {
  const schemas = new Map<string, Schema>();
  const cursor = new LogCursor({ schemaOf: (digest) => schemas.get(hex(digest)) });
  let isPast = false;
  for await (const page of framePages(store, log, await baseAt(store, log, utcMs), log.settled)) {
    for (const { bytes } of page) {
      const frame = readFrame(new Reader(bytes));
      if (frame.kind === "run" && isPast && frame.cells > 0) return frame.number;
      if (frame.kind === "base" && !schemas.has(hex(frame.packDigest)))
        schemas.set(hex(frame.packDigest), decodeBundle((await store.bundle(frame.packDigest))!).schema);
      dropPastSpans(cursor.spans);
      for (const input = cursor.decode(frame); input.next(); ) {
        // A clock input is judged by the time that it sets.
        const { offsetMs } = spanOfInput(cursor.spans, frame.number, input.end);
        isPast ||= offsetMs !== undefined && input.worldMs + offsetMs > utcMs;
      }
    }
  }
  return undefined;
}
