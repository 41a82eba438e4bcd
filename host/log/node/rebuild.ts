// Compiles the source that a stranger's file holds, in a worker that can be killed.

import { once } from "node:events";
import type { Bundle } from "../../pack/bundle.ts";
import { LogFault, tooLarge } from "../fault.ts";
import { memoryBytesMax, REBUILD_MS_MAX } from "../limits.ts";
import { startWorker } from "./sandbox.ts";

export type Rebuilt = { digest: Uint8Array } | { mistake: string };

/** The digest of the bundle that the source builds. */
export async function rebuiltDigest({ sources }: Bundle, timeMs: number = REBUILD_MS_MAX): Promise<Uint8Array> {
  const worker = startWorker("log/node/rebuild-worker.js", sources);
  try {
    const [rebuilt]: Rebuilt[] = await once(worker, "message", { signal: AbortSignal.timeout(timeMs) });
    if ("digest" in rebuilt) return rebuilt.digest;
    throw new LogFault(0, `the source in its pack does not compile: ${rebuilt.mistake}`);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === "ABORT_ERR")
      throw new LogFault(0, `the source in its pack was still compiling after ${timeMs / 1000} s, and was stopped`);
    throw code === "ERR_WORKER_OUT_OF_MEMORY" ? new LogFault(0, tooLarge(memoryBytesMax())) : error;
  } finally {
    await worker.terminate();
  }
}
