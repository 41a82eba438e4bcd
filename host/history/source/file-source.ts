// An .orix file as a source. Its chain is checked and its frames are kept in memory, at about a byte for each value.

import { sameBytes } from "../../base/bytes.ts";
import { heartbeat } from "../../base/rpc.ts";
import { Scan } from "../../log/file/scan.ts";
import { readFrame } from "../../world/frame.ts";
import { Reader } from "../../world/reader.ts";
import type { Source } from "./source.ts";

export function readLogFile(path: string): { name: string; source: Source; head: Uint8Array } {
  const scan = new Scan(path, { decodes: false });
  const firstFrame = scan.position.frames;
  const pieces: Uint8Array[] = [];
  const offsets = [0];
  for (const { frames, ends } of scan.chunks()) {
    const passed = offsets.at(-1)!;
    for (let i = 0; i < ends.length; i += 2) offsets.push(passed + ends[i]);
    pieces.push(frames);
    heartbeat();
  }
  const bytes = Buffer.concat(pieces);
  const between = (first: number, end: number): Uint8Array =>
    bytes.subarray(offsets[first - firstFrame], offsets[end - firstFrame]);
  const end = scan.position.frames;
  const bases = Array.from({ length: end - firstFrame }, (_, i) => firstFrame + i).filter(
    (number) => readFrame(new Reader(between(number, number + 1))).kind === "base",
  );
  const source: Source = {
    extent: async (first) => ({
      bases: bases.filter((n) => n >= first).map((n) => between(n, n + 1)),
      start: firstFrame,
      end,
    }),
    frames: async (first, last) => between(first, last),
    state: async (frame) => (frame === firstFrame ? scan.startingState : undefined),
    bundle: async (digest) => scan.bundles.find((bundle) => sameBytes(bundle.digest, digest))?.bytes,
    parts: async () => [],
  };
  return { name: scan.log, source, head: scan.position.head };
}
