// Events that a gateway adds to its worlds' own, so that the alarms which others hold agree with those worlds.

import { readAlarms } from "../../store/alarms.ts";
import { conditionsOf, raisedRules } from "../../world/alarms.ts";
import type { EventItem } from "../outbox/items.ts";
import type { Plugin, PluginContext } from "../plugin.ts";
import { RESTATED_MAX } from "./limits.ts";

/** An alarm whose entity, rule or world is gone can no longer be cleared by its pack. */
async function clearOrphans({ gateway, store, worldNames, clock, committer }: PluginContext): Promise<void> {
  const isOrphan = ({ log, entity, rule }: EventItem): boolean => {
    const liveWorld = gateway.liveWorld(log);
    const hasRule = liveWorld?.world.schema.rules.some(({ name }) => name === rule);
    return worldNames.has(log) && (!hasRule || liveWorld?.recorder.roster.find(entity) === undefined);
  };
  const orphans = (await readAlarms<EventItem>(store)).filter((alarm) => !alarm.origin && isOrphan(alarm));
  const time = new Date(clock.utcMs()).toISOString();
  const items = orphans.map(({ type, id, log, entity, rule }): EventItem => {
    return { type, id: `${id}-retired`, log, time, entity, rule, kind: "cleared" };
  });
  committer.add({ items });
}

/** Clears those at each start, and after each change of pack. */
export function orphanCleaner(context: PluginContext): Plugin {
  let hasStarted = false;
  return {
    async start(): Promise<void> {
      hasStarted = true;
      if (context.cluster.isLeader) await clearOrphans(context);
      await context.committer.flush();
    },
    onFrame({ frame, log: { device: subject } }, commit): void {
      if (frame.kind !== "base" || frame.cause !== "upgrade" || !hasStarted || !context.worldNames.has(subject)) return;
      const onError = (error: unknown): void =>
        context.onNotice({ kind: "failure", cause: "store", subject, reason: `${error}` });
      commit.after.push(() => void clearOrphans(context).catch(onError));
    },
  };
}

/** Gives a gateway's correction of its broker to its other consumers too, unless its world has since moved on. */
export function passOn({ gateway, committer, alarms }: PluginContext, correction: EventItem | undefined): void {
  if (!correction) return;
  const liveWorld = gateway.liveWorld(correction.log);
  const entity = liveWorld?.recorder.roster.find(correction.entity);
  const on = liveWorld && entity !== undefined ? raisedRules(liveWorld.world, entity) : [];
  const isOn =
    on.some((code) => liveWorld!.world.schema.rules[code].name === correction.rule) ||
    alarms.isOn({ ...correction, rule: correction.rule! });
  if (isOn === (correction.kind === "raised")) committer.add({ items: [correction] });
}

/**
 * After a restore with no broker that remembers, any alarm may have been raised or cleared since the backup. This
 * passes on those that were `on` then, and a `cleared` for each other that an entity has. False if there are too many.
 */
export function restateAll(context: PluginContext, on: EventItem[]): boolean {
  const { gateway } = context;
  const utcMs = context.clock.utcMs();
  const time = new Date(utcMs).toISOString();
  const alarms = on.filter((alarm) => gateway.liveWorld(alarm.log) && !alarm.origin);
  for (const { world, recorder, plan } of gateway.liveWorlds) {
    for (let index = 0; index < world.used && alarms.length <= RESTATED_MAX; index++) {
      for (const { rule: code } of conditionsOf(world, index).filter(({ isAlarm }) => isAlarm)) {
        const { name: rule, message } = world.schema.rules[code];
        const entity = recorder.roster.names.of(world, world.handleOf(index));
        const id = `${Buffer.from(plan.name).toString("base64url")}-${index}-${code}-${utcMs}-withdrawn`;
        alarms.push({ type: "event", id, log: plan.name, time, entity, rule, kind: "cleared", message });
      }
    }
  }
  for (const alarm of alarms.slice(0, RESTATED_MAX)) passOn(context, { ...alarm, restated: true });
  return alarms.length <= RESTATED_MAX;
}
