// Finds the frames of a stored log that cover a period. They start at a base record, and end where a replay settles.

import { Reader } from "../../base/cbor-reader.ts";
import { SegmentDecoder } from "../../log/replay/decoder.ts";
import { decodeBundle } from "../../pack/bundle.ts";
import { readBases } from "../../store/forwarding.ts";
import { framePages, type LogRecord, type Store } from "../../store/store.ts";
import { CELL_INTS, Input } from "../../world/abi.ts";
import { Cells, endAt, numberAt, symbolAt, worldMsAt } from "../../world/cells.ts";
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

/** The end of the frames up to the first input after `utcMs`, which fires the timers before it; if there are more. */
export async function endAfter(store: Store, log: LogRecord, utcMs: number): Promise<number | undefined> {
  const cells = new Cells();
  let decoder: SegmentDecoder | undefined;
  let offsetMs: number | undefined;
  let isPast = false;
  for await (const page of framePages(store, log, await baseAt(store, log, utcMs), log.settled)) {
    for (const { bytes } of page) {
      const frame = readFrame(new Reader(bytes));
      if (frame.kind === "base") {
        decoder = new SegmentDecoder(decodeBundle((await store.bundle(frame.packDigest))!).schema.inputs, frame);
        offsetMs = frame.utcOffsetMs;
        continue;
      }
      if (isPast && frame.cells > 0) return frame.number;
      cells.length = 0;
      decoder!.decode(frame, cells);
      const ints = cells.view();
      for (let head = 0; head < ints.length; head = endAt(ints, head)) {
        if (symbolAt(ints, head) === Input.boot) offsetMs = undefined;
        if (symbolAt(ints, head) === Input.clock) offsetMs = numberAt(ints, head + CELL_INTS);
        isPast ||= offsetMs !== undefined && worldMsAt(ints, head) + offsetMs > utcMs;
      }
    }
  }
  return undefined;
}
