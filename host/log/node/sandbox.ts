// Runs a file's wasm in a worker that can be killed.

import { type IsolatedWorker, startThread, WorkerFailure } from "../../base/worker.ts";
import { LogFault, tooLarge } from "../fault.ts";
import type { ChunkResult, ReplayJob } from "../file/chunk-replay.ts";
import type { ChunkRunner } from "../file/replay-file.ts";
import type { FrameChunk } from "../file/scan.ts";
import { CHUNK_MS_MAX } from "../limits.ts";
import { memoryBytesMax } from "./memory.ts";
import type { ObserverName, ReplayApi } from "./worker.ts";

/** A thread for an untrusted file, with a heap that is limited, and nothing of our environment but that limit. */
export function startConfinedThread<Api>(script: string, timeoutMs: number, workerData?: unknown): IsolatedWorker<Api> {
  const mebibytes = memoryBytesMax() / 2 ** 20;
  const resourceLimits = { maxOldGenerationSizeMb: mebibytes };
  return startThread(script, { timeoutMs, workerData, env: { ORIX_MEMORY_MIB: `${mebibytes}` }, resourceLimits });
}

/** A confined thread that ran out of time or memory is the file's fault. `tooSlow` is the reason for the first. */
export function asLogFault(error: unknown, frame: number, tooSlow: string): unknown {
  if (!(error instanceof WorkerFailure) || error.kind === "ended") return error;
  return new LogFault(frame, error.kind === "timeout" ? tooSlow : tooLarge(memoryBytesMax()));
}

export interface Sandbox<Options, Piece> {
  runner: ChunkRunner<Options, Piece>;
  /** Stops the thread, whatever it is doing. */
  close(): void;
}

/** The thread starts at once, as that takes a while. */
export function startSandbox<Options, Piece>(
  observer: ObserverName,
  chunkMsMax: number = CHUNK_MS_MAX,
): Sandbox<Options, Piece> {
  const worker = startConfinedThread<ReplayApi>("log/node/worker.js", chunkMsMax, observer);
  const tooSlow = `its pack ran for ${chunkMsMax / 1000} s from here without finishing, and was stopped`;
  function run(chunk: FrameChunk): Promise<ChunkResult<Piece>> {
    const { firstFrame } = chunk;
    return (worker.call("run", chunk) as Promise<ChunkResult<Piece>>).catch((error) => {
      throw asLogFault(error, firstFrame, tooSlow);
    });
  }
  function runner(job: ReplayJob<Options>): typeof run {
    // Not awaited, so that decoding starts while the thread does. If this fails, so does the first chunk.
    worker.call("open", job).catch(() => {});
    return run;
  }
  return { runner, close: () => void worker.close() };
}
