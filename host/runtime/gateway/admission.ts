// Which names from the network may feed or become entities.

import { type EntityType, inputFields } from "../../axion/schema.ts";
import { OrixError } from "../../base/errors.ts";
import { quote } from "../../readings/report.ts";
import { encodeName, isSlotName } from "../../world/names.ts";
import type { Recorder } from "../../world/recorder.ts";
import type { WorldPlan } from "../plan.ts";
import { Candidates } from "./candidates.ts";
import { BURST_MS, ENTITIES_DEFAULT, RESERVE_RATE, UNCONFIRMED_ENTITIES_MAX } from "./limits.ts";

export class Admission {
  /** The cause of the latest refusal. */
  cause: string | undefined;
  private readonly plan: WorldPlan;
  private readonly recorder: Recorder;
  private readonly isDiskFull: () => boolean;
  readonly retired: Set<string>;
  /** Admitted in this message, and not yet made. */
  private readonly fresh = new Set<string>();

  /** By entity: the time by which its messages so far would have been allowed. */
  private readonly earnedMs: number[] = [];
  private counted: number | undefined;
  private nowMs = 0;
  private candidates: Candidates | undefined;

  constructor(plan: WorldPlan, recorder: Recorder, isDiskFull: () => boolean) {
    this.isDiskFull = isDiskFull;
    this.plan = plan;
    this.recorder = recorder;
    this.retired = new Set(plan.entities.filter(({ isRetired }) => isRetired).map(({ name }) => name));
  }

  private get entitiesMax(): number {
    const { world } = this.recorder;
    return Math.min(this.plan.entitiesMax ?? ENTITIES_DEFAULT, world.capacityMax - world.schema.deviceCapacity);
  }

  /** The next new id would be taken. */
  get hasRoom(): boolean {
    return this.recorder.roster.known.size < (this.plan.entitiesMax ?? UNCONFIRMED_ENTITIES_MAX);
  }

  /** Whether an entity that the world has lost may be made again. One that only rules make may not. */
  takesBack(type: EntityType, name: string): boolean {
    const isFull = this.recorder.roster.known.size >= this.entitiesMax;
    if (this.retired.has(name) || isFull || inputFields(type).length === 0) return false;
    try {
      return !isSlotName(name) && encodeName(type, name) !== undefined;
    } catch {
      return false;
    }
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
    const { roster } = this.recorder;
    const entity = roster.find(name);
    if (entity !== undefined) {
      if (this.plan.rate) this.limitRate(entity, name, this.plan.rate);
      else if (this.isDiskFull()) this.limitRate(entity, name, RESERVE_RATE, ", and the disk is full");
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
    const { entitiesMax } = this.plan;
    const most = this.entitiesMax;
    const count = roster.known.size + this.fresh.size;
    if (roster.known.has(name)) this.recorder.forgetEntities();
    else if (count >= most) {
      this.refuse("world-full", `${quote(name)} would be one more than ${most} entities. Raise the world's "limit".`);
    } else if (entitiesMax === undefined && count >= UNCONFIRMED_ENTITIES_MAX) {
      this.candidates ??= new Candidates();
      const remedy = 'Stop the device that makes up ids, or if they are real, give the world a "limit".';
      const rule = `Past ${UNCONFIRMED_ENTITIES_MAX} entities, an id counts only once it is heard again.`;
      if (!this.candidates.confirm(name, this.nowMs)) this.refuse("new-id", `${quote(name)} is new. ${rule} ${remedy}`);
    }
    this.fresh.add(name);
  };
}
