// A fleet in step with the wall clock, publishing to a real broker. The devices are those of a run in virtual time,
// so the pace changes no frame.

import { setTimeout } from "node:timers/promises";
import { parseVerifierKey } from "../../host/airlock/verifier.ts";
import { OrixError, UsageError } from "../../host/base/errors.ts";
import type { MqttOptions } from "../../host/sync/mqtt.ts";
import { FleetDevice } from "./device.ts";
import { deviceName, type FleetResult, type FleetRunOptions, openRun } from "./fleet.ts";
import { LIVE_WAIT_MS, SLICE_MS } from "./limits.ts";
import { jsonCarrier, orixCarrier, type Traffic } from "./live-carriers.ts";
import { createRig, withModel } from "./rig.ts";
import { summarise } from "./summary.ts";
import { newTally } from "./tally.ts";

const TICK_MS = 10;

export interface LiveOptions extends FleetRunOptions, Pick<MqttOptions, "username" | "password"> {
  /** mqtt:// or mqtts://. There is no default. */
  broker: string;
  /** Virtual seconds in a real one. By default 1. */
  pace?: number;
  /** By default "orix". */
  as?: "orix" | "json";
  /** Of the devices' names. */
  prefix?: string;
  /** For JSON. `{id}` stands for a device's name. */
  topic?: string;
  /** The public keys whose releases they take. With keys from the vault, by default its release key. */
  signer?: string[];
  /** By default, those of the user's vault. */
  keysOf?(devices: string[]): Promise<Uint8Array[]>;
}

export interface LiveResult extends FleetResult {
  live: Traffic & { seconds: number; pace: number };
}

function checkOptions({ broker, pace = 1, signer = [] }: LiveOptions): void {
  for (const key of signer) parseVerifierKey(key);
  const url = URL.canParse(broker) ? new URL(broker) : undefined;
  if (!url?.hostname || !/^mqtts?:$/.test(url.protocol) || url.username || url.password) {
    throw new UsageError(
      "Give the broker as mqtt://HOST:PORT or mqtts://HOST:PORT, with no user name or password in it.",
    );
  }
  if (!(pace > 0 && Number.isFinite(pace))) throw new UsageError("The pace must be a number above 0, such as 60.");
}

/** Waits for as long as `left` keeps falling. */
async function drain(left: () => number): Promise<void> {
  for (let least = left(), sinceMs = performance.now(); least && performance.now() - sinceMs < LIVE_WAIT_MS; ) {
    await setTimeout(TICK_MS);
    if (left() < least) sinceMs = performance.now();
    least = left();
  }
}

export async function runLive(pack: string, options: LiveOptions): Promise<LiveResult> {
  checkOptions(options);
  const { setup, conclude } = await openRun(pack, options);
  const { plan, kernel } = setup;
  const { broker, pace = 1, username, password } = options;
  const rig = await createRig(plan, kernel, newTally(plan));
  const names = Array.from({ length: plan.devices }, (_, index) => deviceName(index, options.prefix));
  const { connectMqtt } = await import("../../host/sync/mqtt.ts");
  let failure: Error | undefined;
  const onError = (error: Error): void => {
    failure = error;
  };
  const link = connectMqtt(broker, { username, password, onError });
  try {
    await drain(() => Number(!link.client.connected && !failure));
    if (!link.client.connected) {
      throw new OrixError(
        `${broker} cannot be reached (${failure?.message ?? "no answer"}). Check its address and login.`,
      );
    }
    const time = { virtualMs: 0, pace };
    const devices: FleetDevice[] = [];
    const context = { plan, link, names, time, options, devices };
    const carrier = await (options.as === "json" ? jsonCarrier : orixCarrier)(context);
    withModel(rig, () => names.map((_, index) => devices.push(new FleetDevice(rig, index, carrier.observe(index)))));
    const startMs = performance.now();
    const heads: Uint8Array[] = [];
    try {
      while (!heads.length) {
        // A step at a time at most, so that a pace which is out of reach slows down and does not pile up.
        const dueMs = (performance.now() - startMs) * pace;
        time.virtualMs = Math.min(dueMs, time.virtualMs + 1000 * plan.stepSeconds, plan.durationMs);
        const isLast = time.virtualMs === plan.durationMs;
        for (let index = 0, sliceMs = performance.now(); index < devices.length; index++) {
          const device = devices[index];
          if (isLast) heads.push(withModel(rig, () => device.finish()));
          else if (1000 * device.seconds < time.virtualMs) withModel(rig, () => device.runUntil(time.virtualMs));
          else continue;
          carrier.send(index, device);
          if (!carrier.isFull() && performance.now() - sliceMs < SLICE_MS) continue;
          await setTimeout(0);
          await drain(() => Number(carrier.isFull()));
          if (carrier.isFull())
            throw new OrixError(`${broker} has stopped taking messages. Check it, or lower --pace.`);
          sliceMs = performance.now();
        }
        options.onProgress?.(time.virtualMs, plan.durationMs);
        await setTimeout(time.virtualMs < dueMs ? 0 : TICK_MS);
      }
      const seconds = (performance.now() - startMs) / 1000;
      carrier.end();
      await drain(() => carrier.traffic.unacknowledged);
      const live = { ...carrier.traffic, seconds, pace: plan.durationMs / 1000 / seconds };
      return { ...conclude(summarise(plan, Buffer.concat(heads), rig.tally)), live };
    } finally {
      carrier.stop();
    }
  } finally {
    await link.close();
  }
}
