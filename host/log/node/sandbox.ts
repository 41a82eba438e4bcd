// Replays a file in a worker that can be killed, while this thread reads and decodes ahead.

import { type IsolatedWorker, startThread, WorkerFailure } from "../../base/worker.ts";
import { LogFault, tooLarge } from "../fault.ts";
import type { Scan } from "../file/scan.ts";
import { CHUNK_CELLS, CHUNK_MS_MAX, memoryBytesMax } from "../limits.ts";
import type { ObserverName, ReplayApi, ReplayResult } from "./worker.ts";

/** Enough to cover the worker's start, and only a few megabytes. A huge chunk goes alone. */
const CHUNKS_AHEAD = 24;

/** A thread for a stranger's file, with a heap that is limited, and nothing of our environment but that limit. */
export function startConfinedThread<Api>(script: string, timeoutMs: number, workerData?: unknown): IsolatedWorker<Api> {
  const mebibytes = memoryBytesMax() / 2 ** 20;
  const resourceLimits = { maxOldGenerationSizeMb: mebibytes };
  return startThread(script, { timeoutMs, workerData, env: { ORIX_MEMORY_MIB: `${mebibytes}` }, resourceLimits });
}

/** A confined thread that ran out of time or memory is the file's fault. `tooSlow` is the reason for the first. */
export function blameFile(error: unknown, frame: number, tooSlow: string): unknown {
  if (!(error instanceof WorkerFailure) || error.kind === "ended") return error;
  return new LogFault(frame, error.kind === "timeout" ? tooSlow : tooLarge(memoryBytesMax()));
}

export class Sandbox<Options, Piece> {
  private readonly worker: IsolatedWorker<ReplayApi>;
  /** The chunks that are not yet answered, each with its first frame. */
  private readonly waiting: [frame: number, result: Promise<ReplayResult | Error>][] = [];
  private isSettled = true;

  /** The thread starts at once, as that takes a while. */
  constructor(observer: ObserverName, chunkMsMax: number = CHUNK_MS_MAX) {
    this.worker = startConfinedThread("log/node/worker.js", chunkMsMax, observer);
  }

  private async receive(): Promise<Piece> {
    const [frame, pending] = this.waiting.shift()!;
    const result = await pending;
    if (result instanceof Error) {
      const seconds = this.worker.timeoutMs / 1000;
      throw blameFile(result, frame, `its pack ran for ${seconds} s from here without finishing, and was stopped`);
    }
    if ("reason" in result) throw new LogFault(result.frame, result.reason);
    this.isSettled = result.isSettled;
    return result.piece as Piece;
  }

  /** Yields what the observer makes of each chunk, and throws the earliest LogFault. */
  async *replay(scan: Scan, options: Options): AsyncGenerator<Piece> {
    const programs = scan.bundles.map(({ digest, schema, fast }) => ({ digest, schema, fast }));
    // Not awaited, so that decoding starts while the thread does. If this fails, so does the first chunk.
    const job = { programs, log: scan.log, startingState: scan.startingState, options };
    this.worker.call("open", job).catch(() => {});
    const chunks = scan.chunks();
    let fault: unknown;
    for (;;) {
      let aheadMax = CHUNKS_AHEAD;
      try {
        const { value: chunk } = chunks.next();
        if (!chunk) break;
        if (!chunk.ends.length) continue;
        this.waiting.push([chunk.firstFrame, this.worker.call("run", chunk).catch((error: Error) => error)]);
        if (chunk.cells.length + chunk.frames.length > 64 * CHUNK_CELLS) aheadMax = 1;
      } catch (error) {
        fault = error;
        break;
      }
      while (this.waiting.length >= aheadMax) yield await this.receive();
    }
    while (this.waiting.length) yield await this.receive();
    if (fault) throw fault;
    if (!this.isSettled) throw new LogFault(scan.position.frames, "the log ends before all that its inputs cause");
  }

  /** Stops the thread, whatever it is doing. */
  close(): void {
    void this.worker.close();
  }
}
