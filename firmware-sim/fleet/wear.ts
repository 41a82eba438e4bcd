// Flash wear, from the device's own build: it is given one simulated device's readings, over simulated flash.

import { stateBytes } from "../../host/axion/schema.ts";
import type { Bundle } from "../../host/pack/bundle.ts";
import { readMessage, writeAcknowledgement } from "../../host/sync/message.ts";
import { Input } from "../../host/world/abi.ts";
import { InputView } from "../../host/world/inputs.ts";
import type { Kernel } from "../../host/world/kernel.ts";
import { Bench } from "../bench.ts";
import { USUAL_CONFIG } from "../device.ts";
import { Flash } from "../flash.ts";
import { VirtualDevice } from "../virtual.ts";
import { newCounters } from "./counters.ts";
import { FleetDevice } from "./device.ts";
import { WEAR_MS_MAX } from "./limits.ts";
import type { FleetPlan } from "./plan.ts";
import { createRig, withModel } from "./rig.ts";

const PAGE_BYTES = 1024;
const KEY = new Uint8Array(32);

/** Makes a function that gives the bytes which a plan's first device erases in a day, with a hub that always answers. */
export function wearMeter(bundle: Bundle, kernel: Kernel): (plan: FleetPlan) => Promise<number> {
  // Room for some blocks in each ring, whatever the size of the pack's world.
  const flashBytes = 32 * PAGE_BYTES * (4 + Math.ceil(stateBytes(bundle.schema) / PAGE_BYTES));
  const config = {
    ...USUAL_CONFIG,
    key: KEY,
    flashBytes,
    pageBytes: PAGE_BYTES,
    writeBytes: 4,
    messageBytes: flashBytes,
  };
  // A device starts with its schema's default settings, so this copy's are changed for each plan.
  const schema = structuredClone(bundle.schema);
  const device = new VirtualDevice({ ...bundle, schema }, config);
  const erased = (): number => PAGE_BYTES * device.flash.erases.reduce((sum, count) => sum + count);

  return async (plan) => {
    const durationMs = Math.min(plan.durationMs, WEAR_MS_MAX);
    const batches: Int32Array[] = [];
    const rig = await createRig(plan, kernel, newCounters(plan));
    const inputs = (cells: Int32Array): void => void batches.push(cells.slice());
    withModel(rig, () => new FleetDevice(rig, 0, { inputs }).finish(durationMs));

    const { batch, quietMs, nearMs, settings } = plan.parameters;
    for (const [index, setting] of schema.settings.entries()) setting.defaultWord = String(settings[index]);
    device.config = { ...config, batch, quietMs, nearMs };
    device.flash = new Flash(config);
    function acknowledge(payload: Uint8Array): Uint8Array[] {
      const { frames, tag } = readMessage(payload);
      return [writeAcknowledgement(KEY, frames[0].number + 1, tag, bench.utcMs)];
    }
    const bench = new Bench(device, acknowledge, plan.startUtcMs);
    await bench.boot(0n);
    const before = erased();
    for (const cells of batches) {
      for (const input = new InputView().over(cells); input.next(); ) {
        await bench.runUntil(plan.startUtcMs + input.worldMs);
        if (input.kind === Input.reading) await bench.submit(input.encoded());
        if (input.kind === Input.boot) await bench.boot(0n);
      }
    }
    return ((erased() - before) * 86_400_000) / durationMs;
  };
}
