// Feeds a file's chunks to a replay, which may be in another thread while this one reads and decodes ahead.

import { LogFault } from "../fault.ts";
import { CHUNK_CELLS } from "../limits.ts";
import type { Span } from "../timeline.ts";
import type { ChunkResult, ReplayJob } from "./chunk-replay.ts";
import type { FrameChunk, Scan } from "./scan.ts";

/** Enough to cover a worker's start, and only a few megabytes. A huge chunk goes alone. */
const CHUNKS_AHEAD = 24;

/** Where a file's wasm runs. It answers chunks in order, and is done with a chunk's arrays when `run` returns. */
export interface ChunkRunner<Options, Piece> {
  open(job: ReplayJob<Options>): void;
  run(chunk: FrameChunk): ChunkResult<Piece> | Promise<ChunkResult<Piece>>;
}

/** Yields what the runner's observer makes of each chunk, and throws the earliest LogFault. */
export async function* replayFile<Options, Piece>(
  scan: Scan,
  runner: ChunkRunner<Options, Piece>,
  options: Options,
  spans: Span[] = [],
): AsyncGenerator<Piece> {
  const { log, startingState, bundles, file } = scan;
  const programs = bundles.map(({ digest, schema, fast }) => ({ digest, schema, fast }));
  runner.open({ log, programs, startingState, spans, bytesMax: file.bytesMax, options });
  const waiting: Promise<ChunkResult<Piece>>[] = [];
  let isSettled = true;

  async function receive(): Promise<Piece> {
    const result = await waiting.shift()!;
    if ("reason" in result) throw new LogFault(result.frame, result.reason);
    isSettled = result.isSettled;
    return result.piece;
  }

  const chunks = scan.chunks();
  let fault: unknown;
  try {
    for (;;) {
      let aheadMax = CHUNKS_AHEAD;
      try {
        const { value: chunk } = chunks.next();
        if (!chunk) break;
        const result = runner.run(chunk);
        if (!(result instanceof Promise) || chunk.cells.length + chunk.frames.length > 64 * CHUNK_CELLS) aheadMax = 1;
        waiting.push(Promise.resolve(result));
        // A failure is thrown in its turn, or never if an earlier one ends the replay.
        waiting.at(-1)!.catch(() => {});
      } catch (error) {
        fault = error;
        break;
      }
      while (waiting.length >= aheadMax) yield await receive();
    }
    while (waiting.length) yield await receive();
  } finally {
    scan.close();
  }
  if (fault) throw fault;
  if (!isSettled) throw new LogFault(scan.position.frames, "the log ends before all that its inputs cause");
}
