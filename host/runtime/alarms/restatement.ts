// After a restore with no broker that remembers, any alarm may have been raised or cleared since the backup. The
// consumers get those that were on then at once, and a `cleared` for each other when its world knows that it is off.

import { isoTime } from "../../log/timeline.ts";
import { readFact, saveFact } from "../../store/facts.ts";
import { conditionsOf, raisedRules } from "../../world/alarms.ts";
import { Deadline } from "../deadline.ts";
import { viewOf } from "../gateway/alarm-reconciler.ts";
import { HELD_CHECK_MS, RESTATE_MS_MAX, RESTATED_MAX, RESTATED_SAVE_MS } from "../gateway/limits.ts";
import type { EventItem } from "../outbox/items.ts";
import type { PluginContext } from "../plugin.ts";
import { alarmKey, isOver, worldTimeOf } from "./diff.ts";

const FACT = "restatement";

/** Whether one of the site's own alarms, or of its worlds', is on now. */
export function isOn({ gateway, alarms }: PluginContext, alarm: EventItem): boolean {
  const liveWorld = gateway.liveWorld(alarm.log);
  const entity = liveWorld?.recorder.roster.find(alarm.entity);
  const on = liveWorld && entity !== undefined ? raisedRules(liveWorld.world, entity) : [];
  return (
    on.some((code) => liveWorld!.world.schema.rules[code].name === alarm.rule) ||
    alarms.isOn({ ...alarm, rule: alarm.rule! })
  );
}

export class Restatement {
  private readonly context: PluginContext;
  private readonly nextCheck: Deadline;
  /** The `cleared` events that are not known to be true yet. Each has the time of the restore. */
  private waiting: EventItem[] = [];

  constructor(context: PluginContext) {
    this.context = context;
    this.nextCheck = new Deadline(context.clock, () => this.check());
  }

  /** Goes on with that of an earlier run. */
  async resume(): Promise<void> {
    const saved = (await readFact<EventItem[]>(this.context.store, FACT)) ?? [];
    if (this.waiting.length === 0) this.waiting = saved;
    this.check();
  }

  /** `listed` are the alarms that were on at the backup. False if there are too many to restate them all. */
  begin(listed: EventItem[]): boolean {
    const { context } = this;
    const { gateway, committer, clock } = context;
    const [utcMs, time] = [clock.utcMs(), isoTime(clock.utcMs())];
    const on = listed.filter((alarm) => gateway.liveWorld(alarm.log) && !alarm.origin);
    const keys = new Set(on.map(({ log, entity, rule }) => `${log} ${alarmKey(entity, rule)}`));
    const off: EventItem[] = [];
    for (const { world, recorder, plan } of gateway.liveWorlds) {
      const log = plan.name;
      for (let index = 0; index < world.used && on.length + off.length <= RESTATED_MAX; index++) {
        for (const { rule: code } of conditionsOf(world, index).filter(({ isAlarm }) => isAlarm)) {
          const { name: rule, message } = world.schema.rules[code];
          const entity = recorder.roster.names.of(world, world.handleOf(index));
          if (keys.has(`${log} ${alarmKey(entity, rule)}`)) continue;
          const id = `${Buffer.from(log).toString("base64url")}-${index}-${code}-${utcMs}-withdrawn`;
          off.push({ type: "event", id, log, time, entity, rule, kind: "cleared", message, restated: true });
        }
      }
    }
    const raised = on.slice(0, RESTATED_MAX).filter((alarm) => isOn(context, alarm));
    this.waiting = off.slice(0, RESTATED_MAX - raised.length);
    const items = raised.map((alarm): EventItem => ({ ...alarm, restated: true }));
    committer.add({ items, writes: [saveFact(FACT, this.waiting)] });
    this.check();
    return on.length + off.length <= RESTATED_MAX;
  }

  stop(): void {
    this.nextCheck.cancel();
  }

  private check(): void {
    const { context, waiting } = this;
    const { gateway, committer, clock } = context;
    const utcMs = clock.utcMs();
    const items: EventItem[] = [];
    this.waiting = [];
    for (const event of waiting) {
      const liveWorld = gateway.liveWorld(event.log);
      // One that has been raised since has been announced, and will be cleared, in the usual way.
      if (!liveWorld || isOn(context, event) || utcMs - Date.parse(event.time) > RESTATE_MS_MAX) continue;
      const view = viewOf(liveWorld, utcMs);
      if (view.world.trap || !isOver(view, event, worldTimeOf(view, event))) this.waiting.push(event);
      else items.push({ ...event, time: isoTime(utcMs) });
    }
    if (items.length) committer.add({ items });
    // Saving late only repeats a `cleared` after a crash.
    if (this.waiting.length < waiting.length)
      committer.afterCommit(() => committer.later(FACT, RESTATED_SAVE_MS, () => [saveFact(FACT, this.waiting)]));
    if (this.waiting.length) this.nextCheck.setBy(clock.steadyMs() + HELD_CHECK_MS);
  }
}
