// Which names from the network may feed or become entities.

import type { EntityType } from "../../axion/schema.ts";
import { OrixError } from "../../base/errors.ts";
import { quote } from "../../readings/report.ts";
import { encodeName } from "../../world/names.ts";
import type { Recorder } from "../../world/recorder.ts";
import { BURST_MS, RESERVE_RATE } from "../limits.ts";
import type { WorldPlan } from "../plan.ts";

export class Admission {
  /** The cause of the latest refusal. */
  cause: string | undefined;
  private readonly plan: WorldPlan;
  private readonly recorder: Recorder;
  private readonly isDiskFull: (() => boolean) | undefined;
  private readonly retired: Set<string>;
  /** Admitted in this message, and not yet made. */
  private readonly fresh = new Set<string>();

  /** By entity: the time by which its messages so far would have been allowed. */
  private readonly earnedMs: number[] = [];
  private counted: number | undefined;
  private nowMs = 0;

  constructor(plan: WorldPlan, recorder: Recorder, isDiskFull?: () => boolean) {
    this.isDiskFull = isDiskFull;
    this.plan = plan;
    this.recorder = recorder;
    this.retired = new Set(plan.entities.filter(({ isRetired }) => isRetired).map(({ name }) => name));
  }

  nextMessage(steadyMs: number): void {
    this.nowMs = steadyMs;
    this.cause = this.counted = undefined;
    if (this.fresh.size) this.fresh.clear();
  }

  private refuse(cause: string, reason: string): never {
    this.cause = cause;
    throw new OrixError(reason);
  }

  /** A message counts once, however many readings it holds. */
  private limitRate(entity: number, name: string, rate: number, why = ""): void {
    if (entity === this.counted) return;
    const earnedMs = Math.max(this.earnedMs[entity] ?? 0, this.nowMs) + 1000 / rate;
    if (earnedMs > this.nowMs + BURST_MS)
      this.refuse("too-fast", `${quote(name)} sends over ${rate} messages a second${why}.`);
    this.earnedMs[entity] = earnedMs;
    this.counted = entity;
  }

  readonly admit = (type: EntityType, name: string): void => {
    const { roster, world } = this.recorder;
    const entity = roster.find(name);
    if (entity !== undefined) {
      if (this.plan.rate) this.limitRate(entity, name, this.plan.rate);
      else if (this.isDiskFull?.()) this.limitRate(entity, name, RESERVE_RATE, ", and the disk is full");
    }
    if (entity !== undefined || this.fresh.has(name)) return;
    if (this.retired.has(name)) this.refuse("retired", `${quote(name)} is retired.`);
    // A lone surrogate would be stored as another name.
    if (/[\p{Cc}\p{Cs}]/u.test(name)) this.refuse("bad-name", `${quote(name)} has a control character. Rename it.`);
    try {
      encodeName(type, name);
    } catch (error) {
      this.refuse("bad-name", (error as Error).message);
    }
    const most = Math.min(this.plan.entitiesMax, world.capacityMax - world.schema.deviceCapacity);
    if (roster.known.has(name)) this.recorder.forgetEntities();
    else if (roster.known.size + this.fresh.size >= most) {
      this.refuse("world-full", `${quote(name)} would be one more than ${most} entities. Raise the world's "limit".`);
    }
    this.fresh.add(name);
  };
}
