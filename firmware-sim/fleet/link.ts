// A device's link to its hub. As in docs/device.md, one frame goes at a time, and again until it is acknowledged.

import { USUAL_CONFIG } from "../device.ts";
import type { FleetCounters } from "./counters.ts";
import { RESEND_WAIT_MS_MAX } from "./limits.ts";
import type { FleetPlan } from "./plan.ts";
import type { Random } from "./random.ts";
import type { Script } from "./script.ts";

export interface Weather {
  /** The chance that a message is lost, in each direction. */
  loss: number;
  delayMs: number;
  /** When the device will notice that it can send again, if it will. */
  backMs: number;
}

export function weatherAt(plan: FleetPlan, script: Script, ms: number): Weather {
  let { loss, delayMs } = plan.link;
  let backMs = Number.POSITIVE_INFINITY;
  for (const { fault, untilMs } of script.at(ms)) {
    if (fault.kind === "loss") loss = 1 - (1 - loss) * (1 - fault.amount);
    else if (fault.kind === "delay") delayMs += fault.amount;
    else if (fault.kind === "partition") loss = 1;
    else if (fault.kind === "storm" || fault.kind === "power_cut") backMs = untilMs;
  }
  return { loss: Number.isFinite(backMs) ? 1 : loss, delayMs, backMs };
}

export class SimulatedLink {
  /** What is sealed only because the run ends would make a burst that no real hub sees, so it is no part of the load. */
  isEnding = false;
  private readonly plan: FleetPlan;
  private readonly script: Script;
  private readonly random: Random;
  private readonly counters: FleetCounters;
  /** When the frame before was acknowledged. */
  private freeMs = 0;
  /** It holds until the script's next edge. */
  private weather!: Weather;
  private weatherUntilMs = 0;

  constructor(plan: FleetPlan, script: Script, random: Random, counters: FleetCounters) {
    this.plan = plan;
    this.script = script;
    this.random = random;
    this.counters = counters;
  }

  /** When the hub gets a message that is ready at `readyMs`: Infinity if it is not sent within the run. */
  send(readyMs: number, bytes: number): number {
    const { plan, random, counters } = this;
    let arrivalMs = Number.POSITIVE_INFINITY;
    let answerMs = Number.POSITIVE_INFINITY;
    let waitMs = USUAL_CONFIG.timeoutMs;
    for (let ms = Math.max(readyMs, this.freeMs); ms <= plan.durationMs && ms < answerMs; ) {
      if (ms >= this.weatherUntilMs) {
        this.weather = weatherAt(plan, this.script, ms);
        this.weatherUntilMs = this.script.nextEdgeMs(ms);
      }
      const { loss, delayMs, backMs } = this.weather;
      if (Number.isFinite(backMs)) {
        ms = backMs;
        waitMs = USUAL_CONFIG.timeoutMs;
        continue;
      }
      counters.counts.messages++;
      counters.counts.wireBytes += bytes;
      if (!random.chance(loss)) {
        arrivalMs = Math.min(arrivalMs, ms + delayMs);
        const span = Math.floor((ms + delayMs) / plan.loadSpanMs);
        if (span < counters.load.length && !this.isEnding) counters.load[span]++;
        if (!random.chance(loss)) answerMs = Math.min(answerMs, ms + 2 * delayMs);
      }
      ms += waitMs;
      if (waitMs < RESEND_WAIT_MS_MAX) waitMs *= 2;
    }
    this.freeMs = answerMs;
    return arrivalMs;
  }
}
