// One seed: fridges → sensors → broker → gateway → hub, for some hours, and then the checks on the record of that run.
// To follow alarms further, as to phones or reports, add what they got to the record in sites.ts, and a check to CHECKS.

import { kernelPool } from "../machines.ts";
import { newTime } from "../time.ts";
import { checkAllCaused } from "./caused.ts";
import { checkClearing } from "./cleared.ts";
import { episodesOf, markFates } from "./evidence.ts";
import { checkNothingMissed } from "./missed.ts";
import { MINUTE, newFridge, STORM_MS } from "./plant.ts";
import { newSensor, SENSOR_TROUBLES } from "./sensors.ts";
import { newSiteBroker, SITE_TROUBLES, startSites } from "./sites.ts";
import { timelineOf } from "./timeline.ts";

/** Each takes the record of a run, and `{ fail, count }`. */
const CHECKS = [checkNothingMissed, checkAllCaused, checkClearing];

/** Long enough after the storm for the slowest logger to upload, and for the hub to catch up. */
const END_MS = STORM_MS + 100 * MINUTE;

/**
 * Gives a function that runs a seed, and gives its counts or throws with its timeline. Its options narrow the troubles
 * of sensors and of the site, and set `times` for every source.
 */
export function alarmSimulator(bundle) {
  const nextKernel = kernelPool(bundle);
  return async (seed, { sensorTroubles = SENSOR_TROUBLES, siteTroubles = SITE_TROUBLES, times = undefined } = {}) => {
    const time = newTime(seed);
    const broker = newSiteBroker(time, siteTroubles);
    const sensors = ["milk", "fish", "eggs"]
      .slice(0, time.pick([1, 2, 2, 3]))
      .map((name) => newSensor(time, newFridge(time, name), { broker, troubles: sensorTroubles, endMs: END_MS }));
    const parts = { kernel: nextKernel(), bundle, broker, sensors, troubles: siteTroubles, times };
    const { record, finish } = startSites(time, parts);
    const [failures, counts] = [[], {}];
    try {
      await time.runUntil(STORM_MS);
      time.isStormy = false;
      await time.runUntil(END_MS);
    } catch (error) {
      failures.push(error.stack);
    }
    await finish();

    const alarms = { gatewayAlarms: episodesOf(record.atGateway), hubAlarms: episodesOf(record.atHub) };
    const run = { ...record, ...alarms, sensors, endMs: END_MS };
    for (const sensor of sensors) markFates(run, sensor);
    const verdict = { fail: (text) => failures.push(text), count: (what) => (counts[what] = (counts[what] ?? 0) + 1) };
    if (!failures.length) for (const check of CHECKS) check(run, verdict);
    if (!failures.length) return counts;
    const repeat = `Repeat it with ORIX_SEED=${seed} ORIX_SEEDS=1.`;
    throw new Error(`Seed ${seed}: ${failures.join("\n")}\n\n${timelineOf(run)}\n\n${repeat}`);
  };
}
