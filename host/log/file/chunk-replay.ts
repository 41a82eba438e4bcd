// Replays a file's chunks for an observer. The file's wasm gets one import, which only compares frames, and a memory
// with a limit. Only ending the thread stops wasm that never returns, so this belongs in a worker.

import { sameBytes } from "../../base/bytes.ts";
import { Reader } from "../../base/cbor-reader.ts";
import { CELL_INTS } from "../../world/abi.ts";
import { readFrame } from "../../world/frame.ts";
import type { Kernel, Program } from "../../world/kernel.ts";
import { LogCursor } from "../cursor.ts";
import { LogFault, tooLarge } from "../fault.ts";
import { ConfinedKernels } from "../replay/confine.ts";
import type { AfterInput } from "../replay/replay.ts";
import type { Span } from "../timeline.ts";
import type { FrameChunk } from "./scan.ts";

/** Watches a file's replay, in the thread where its wasm runs. */
export interface ReplayObserver<Piece> {
  /** Sees a frame before its replay, and may give a function that is to see the world after each of its inputs. */
  beforeFrame?(cursor: LogCursor): AfterInput | undefined;
  /** The frame has been checked, and its inputs hold the kernel's verdicts. */
  afterFrame(cursor: LogCursor): void;
  /** What to send back for the frames since the last call. */
  drain(): Piece;
}

export type Observe<Options, Piece> = (log: string, options: Options) => ReplayObserver<Piece>;

/** Plain data, which can be sent to a thread. */
export interface ReplayJob<Options> {
  log: string;
  programs: Program[];
  startingState: Uint8Array | undefined;
  /** From an earlier pass, for an observer that labels times. */
  spans: Span[];
  bytesMax: number;
  options: Options;
}

export type ChunkResult<Piece> = { piece: Piece; isSettled: boolean } | { frame: number; reason: string };

/** Gives the function that takes each chunk in turn. */
export function chunkReplay<Options, Piece>(
  observe: Observe<Options, Piece>,
  { log, programs, startingState, spans, bytesMax, options }: ReplayJob<Options>,
): (chunk: FrameChunk) => ChunkResult<Piece> {
  const observer = observe(log, options);
  const kernels = new ConfinedKernels(bytesMax);
  const kernelOf = (digest: Uint8Array): Kernel => kernels.of(programs.find((each) => sameBytes(each.digest, digest))!);
  const cursor = new LogCursor({ kernelOf, state: startingState, spans });
  return ({ firstFrame, frames, cells, kinds }) => {
    let number = firstFrame;
    try {
      if (cursor.next === undefined) kernels.of(programs[0]);
      const reader = new Reader(frames);
      for (let start = 0; reader.at < frames.length; number++) {
        const frame = readFrame(reader);
        const end = frame.kind === "run" ? start + frame.cells * CELL_INTS : start;
        cursor.load(frame, cells.subarray(start, end), kinds[number - firstFrame]);
        cursor.replay(observer.beforeFrame?.(cursor));
        observer.afterFrame(cursor);
        start = end;
      }
      return { piece: observer.drain(), isSettled: cursor.isSettled };
    } catch (error) {
      // Anything can go wrong with untrusted wasm: it may not compile, or may lie about its memory.
      if (error instanceof RangeError && /memory/i.test(error.message))
        return { frame: number, reason: tooLarge(bytesMax) };
      return { frame: number, reason: error instanceof LogFault ? error.reason : `its pack does not run: ${error}` };
    }
  };
}
