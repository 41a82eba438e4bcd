// A whole fleet, or one of its devices alone.

import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { hex } from "../../host/base/bytes.ts";
import { OrixError, UsageError } from "../../host/base/errors.ts";
import { newCounters } from "./counters.ts";
import { FleetDevice } from "./device.ts";
import { checkSources, type Manifest, manifestOf, readManifest, writeManifest } from "./manifest.ts";
import { type FleetOptions, prepareFleet, type Setup } from "./plan.ts";
import { Pool } from "./pool.ts";
import { createRig, withModel } from "./rig.ts";
import { type FleetSummary, summarise } from "./summary.ts";

export interface FleetRunOptions extends FleetOptions {
  /** Threads. By default, one for each core. */
  workers?: number;
  /** Where to write the manifest. */
  manifest?: string;
  /** A manifest, which gives every option of FleetOptions but a scenario that has moved. */
  rerun?: string;
  onProgress?(done: number, total: number): void;
}

export interface FleetResult extends FleetSummary {
  manifest: Manifest;
}

export interface FleetRun {
  setup: Setup;
  /** Writes the manifest, or holds the digest to the one that is being rerun. */
  conclude(summary: FleetSummary): FleetResult;
}

export function deviceName(index: number, prefix = "device"): string {
  return `${prefix}-${index}`;
}

export async function openRun(pack: string, given: FleetRunOptions): Promise<FleetRun> {
  const { rerun, manifest: path, cacheFolder } = given;
  const clash = (["devices", "for", "seed", "set"] as const).find((key) => given[key] !== undefined);
  if (rerun !== undefined && clash) throw new UsageError(`A rerun takes --${clash} from its manifest. Leave it out.`);
  const pinned = rerun === undefined ? undefined : readManifest(rerun);
  const options = pinned
    ? { ...pinned, scenario: given.scenario ?? pinned.scenarioPath ?? undefined, cacheFolder }
    : given;
  const setup = await prepareFleet(pack, options);
  if (pinned) checkSources(rerun!, pinned, manifestOf(setup, options, pinned.digest));
  // A slip of the hand must not put a manifest in the place of a scenario.
  if (path !== undefined && !/\.json$/i.test(path)) throw new UsageError(`A manifest is JSON. Name it ${path}.json.`);
  if (path !== undefined && !existsSync(dirname(path))) throw new OrixError(`${path}: Its folder is missing. Make it.`);
  function conclude(summary: FleetSummary): FleetResult {
    if (pinned && pinned.digest !== summary.digest) {
      throw new OrixError(
        `${rerun}: The rerun gave the digest ${summary.digest}, not ${pinned.digest}. ` +
          "The manifest was edited, or the model reads something other than its plant.",
      );
    }
    const manifest = manifestOf(setup, options, summary.digest);
    if (path !== undefined) writeManifest(path, manifest);
    return { ...summary, manifest };
  }
  return { setup, conclude };
}

/** `pack` is a path or a built-in name. Its model, if it has one, runs with the caller's rights. */
export async function runFleet(pack: string, options: FleetRunOptions): Promise<FleetResult> {
  const { setup, conclude } = await openRun(pack, options);
  const { kernel, plan } = setup;
  const pool = new Pool(kernel, plan.devices, options.workers);
  try {
    return conclude(await pool.run(plan, (done) => options.onProgress?.(done, plan.devices)));
  } finally {
    await pool.close();
  }
}

/** Runs one device as it runs in its fleet, and with `out`, saves its log, signed with the user's key. */
export async function runFleetDevice(
  pack: string,
  index: number,
  options: FleetRunOptions & { out?: string },
): Promise<FleetSummary & { head: string }> {
  const { bundle, kernel, plan } = (await openRun(pack, options)).setup;
  if (!Number.isInteger(index) || index < 0 || index >= plan.devices) {
    throw new UsageError(`This fleet has no device ${index}. Give a number from 0 to ${plan.devices - 1}.`);
  }
  const { out } = options;
  if (out !== undefined && !/\.orix$/i.test(out))
    throw new UsageError(`A log's name ends in .orix. Name it ${out}.orix.`);
  const [{ signingKey }, { LogWriter }, { signLog }] = await Promise.all([
    import("../../host/airlock/keys.ts"),
    import("../../host/log/node/writer.ts"),
    import("../../host/log/node/signing.ts"),
  ]);
  const rig = await createRig(plan, kernel, newCounters(plan));
  const writer = out === undefined ? undefined : new LogWriter(out, deviceName(index), [bundle.bytes]);
  try {
    let frames = 0;
    const frame = (bytes: Uint8Array): void => {
      writer?.add(bytes);
      frames++;
    };
    const head = withModel(rig, () => new FleetDevice(rig, index, { frame }).finish());
    writer?.finish(signLog(deviceName(index), { frames, head }, await signingKey(), Date.now()));
    const summary = summarise(plan, head, rig.counters);
    return {
      ...summary,
      devices: 1,
      deviceDays: summary.deviceDays / plan.devices,
      head: hex(head),
    };
  } finally {
    writer?.close();
  }
}
