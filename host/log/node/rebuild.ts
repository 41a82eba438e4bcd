// Compiles the source that an untrusted file holds, in a worker that can be killed.

import type { Bundle } from "../../pack/bundle.ts";
import { LogFault } from "../fault.ts";
import { REBUILD_MS_MAX } from "../limits.ts";
import type { RebuildApi } from "./rebuild-worker.ts";
import { asLogFault, startConfinedThread } from "./sandbox.ts";

/** The digest of the bundle that the source builds. */
export async function rebuiltDigest({ sources }: Bundle, timeMs: number = REBUILD_MS_MAX): Promise<Uint8Array> {
  const worker = startConfinedThread<RebuildApi>("log/node/rebuild-worker.js", timeMs);
  const rebuilt = await worker.callOnce("rebuild", sources).catch((error) => {
    throw asLogFault(error, 0, `the source in its pack was still compiling after ${timeMs / 1000} s, and was stopped`);
  });
  if ("digest" in rebuilt) return rebuilt.digest;
  throw new LogFault(0, `the source in its pack does not compile: ${rebuilt.mistake}`);
}
