// Replays a file in a worker that can be killed, while this thread reads and decodes ahead.

import { on } from "node:events";
import { Worker } from "node:worker_threads";
import { built } from "../../pack/root.ts";
import { LogFault, tooLarge } from "../fault.ts";
import type { Scan } from "../file/scan.ts";
import { CHUNK_CELLS, CHUNK_MS_MAX, memoryBytesMax } from "../limits.ts";
import type { Job, ObserverName, Reply } from "./worker.ts";

/** Enough to cover the worker's start, and only a few megabytes. A huge chunk goes alone. */
const CHUNKS_AHEAD = 24;

/** A thread for a stranger's file, with a heap that is limited, and nothing of our environment but that limit. */
export function startWorker(path: string, workerData: unknown): Worker {
  const mebibytes = memoryBytesMax() / 2 ** 20;
  const resourceLimits = { maxOldGenerationSizeMb: mebibytes };
  return new Worker(built(path), {
    workerData,
    env: { ORIX_MEMORY_MIB: `${mebibytes}` },
    execArgv: [],
    resourceLimits,
  });
}

export class Sandbox<Options, Piece> {
  private readonly worker: Worker;
  private readonly replies: AsyncIterator<[Reply<Piece>]>;
  private readonly chunkMsMax: number;
  /** The first frame of each chunk that is not yet answered. */
  private readonly waiting: number[] = [];
  private isSettled = true;

  /** The thread starts at once, as that takes a while. */
  constructor(observer: ObserverName, chunkMsMax: number = CHUNK_MS_MAX) {
    this.worker = startWorker("log/node/worker.js", observer);
    this.replies = on(this.worker, "message") as AsyncIterator<[Reply<Piece>]>;
    this.chunkMsMax = chunkMsMax;
  }

  private async receive(): Promise<Piece> {
    const frame = this.waiting.shift()!;
    let timer: NodeJS.Timeout | undefined;
    const late = new Promise<never>((_, reject) => {
      const reason = `its pack ran for ${this.chunkMsMax / 1000} s from here without finishing, and was stopped`;
      timer = setTimeout(() => reject(new LogFault(frame, reason)), this.chunkMsMax);
    });
    const next = this.replies.next().catch((error) => {
      throw error.code === "ERR_WORKER_OUT_OF_MEMORY" ? new LogFault(frame, tooLarge(memoryBytesMax())) : error;
    });
    const [reply] = (await Promise.race([next, late]).finally(() => clearTimeout(timer))).value;
    if ("reason" in reply) throw new LogFault(reply.frame, reply.reason);
    this.isSettled = reply.isSettled;
    return reply.piece;
  }

  /** Yields what the observer makes of each chunk, and throws the earliest LogFault. */
  async *replay(scan: Scan, options: Options): AsyncGenerator<Piece> {
    const programs = scan.bundles.map(({ digest, schema, fast }) => ({ digest, schema, fast }));
    const job: Job = {
      programs,
      log: scan.log,
      startingState: scan.startingState,
      options,
    };
    this.worker.postMessage(job);
    const chunks = scan.chunks();
    let fault: unknown;
    for (;;) {
      let aheadMax = CHUNKS_AHEAD;
      try {
        const { value: chunk } = chunks.next();
        if (!chunk) break;
        if (!chunk.ends.length) continue;
        this.waiting.push(chunk.firstFrame);
        if (chunk.cells.length + chunk.frames.length > 64 * CHUNK_CELLS) aheadMax = 1;
        // Copied, not transferred: the first transfer makes the engine throw away all optimised code.
        this.worker.postMessage(chunk);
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
    void this.worker.terminate();
  }
}
