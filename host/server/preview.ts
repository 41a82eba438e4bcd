// Shows a history the readings of a world's open frame. Sealing that frame would send it upstream.

import { setTimeout as sleep } from "node:timers/promises";
import type { Preview } from "../history/source/source.ts";
import type { PluginContext } from "../runtime/plugin.ts";
import type { LogId } from "../store/store.ts";
import { PREVIEW_COMMIT_MS } from "./limits.ts";

/** Undefined unless this site is writing that log. */
export async function previewOf(
  { gateway, committer, store }: PluginContext,
  log: LogId,
): Promise<Preview | undefined> {
  const liveWorld = gateway.liveWorld(log.device);
  const newest = liveWorld && (await store.logs(log.device)).at(-1);
  if (!liveWorld || newest?.serial !== log.serial) return undefined;
  const preview = { first: liveWorld.world.frames, frames: liveWorld.world.previewSeal() };
  if (newest.settled < preview.first && committer.isWorking)
    await Promise.race([committer.flush(), sleep(PREVIEW_COMMIT_MS, undefined, { ref: false })]);
  return preview;
}
