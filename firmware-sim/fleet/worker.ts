import { parentPort } from "node:worker_threads";
import { OrixError } from "../../host/base/errors.ts";
import { Kernel } from "../../host/world/kernel.ts";
import { type Job, runShare } from "./share.ts";
import type { Tally } from "./tally.ts";

export type Reply = { tally: Tally } | { reason: string };

/** All of a pool's jobs are of one pack. */
let kernel: Kernel | undefined;

parentPort!.on("message", async (job: Job) => {
  kernel ??= new Kernel(job.plan.program);
  try {
    parentPort!.postMessage({ tally: await runShare(job, kernel) });
  } catch (error) {
    if (!(error instanceof OrixError)) throw error;
    parentPort!.postMessage({ reason: error.message });
  }
});
