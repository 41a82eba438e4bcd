// The thread that rebuild.ts starts.

import { parentPort, workerData } from "node:worker_threads";
import { buildBundle } from "../../pack/build.ts";
import { linkSources } from "../../pack/sources.ts";
import type { Rebuilt } from "./rebuild.ts";

async function rebuild(): Promise<Rebuilt> {
  try {
    return { digest: (await buildBundle(linkSources(workerData))).digest };
  } catch (error) {
    return { mistake: (error as Error).message };
  }
}

parentPort!.postMessage(await rebuild());
