import { heartbeat, serveCalls } from "../../host/base/rpc.ts";
import { Kernel } from "../../host/world/kernel.ts";
import type { FleetCounters } from "./counters.ts";
import { type FleetJob, runShare } from "./share.ts";

/** All of a pool's jobs are of one pack. */
let kernel: Kernel | undefined;

function run(job: FleetJob): Promise<FleetCounters> {
  kernel ??= new Kernel(job.plan.program);
  return runShare(job, kernel, heartbeat);
}

export type FleetApi = { run: typeof run };
serveCalls({ run });
