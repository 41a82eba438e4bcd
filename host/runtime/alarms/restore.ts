// Restates alarms to a broker that has forgotten them, and corrects the broker and the other consumers after the store
// has been restored from a backup.

import { readAlarms } from "../../store/alarms.ts";
import { conditionsOf, raisedRules } from "../../world/alarms.ts";
import { RESTATED_MAX } from "../gateway/limits.ts";
import type { EventItem } from "../outbox/items.ts";
import type { Outbox } from "../outbox/outbox.ts";
import type { Publisher } from "../outbox/publisher.ts";
import type { Plugin, PluginContext } from "../plugin.ts";
import { isBackup } from "../storage/metadata.ts";

/** Gives a gateway's correction of its broker to its other consumers too, unless its world has since moved on. */
function forwardCorrection({ gateway, committer, alarms }: PluginContext, correction: EventItem | undefined): void {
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
function restateAll(context: PluginContext, on: EventItem[]): boolean {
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
  for (const alarm of alarms.slice(0, RESTATED_MAX)) forwardCorrection(context, { ...alarm, restated: true });
  return alarms.length <= RESTATED_MAX;
}

export function alarmRestorer(context: PluginContext, outbox: Outbox, publisher: Publisher): Plugin {
  const { name, store, cluster, onNotice } = context;
  const pending = (): Promise<EventItem[]> => outbox.pendingEvents(publisher);
  /** From a restore until the first connection: the alarms that were on at the backup. */
  let restored: EventItem[] | undefined;
  let hasBrokerForgotten = false;

  function republish(): void {
    if (!hasBrokerForgotten || !cluster.isLeader) return;
    hasBrokerForgotten = false;
    void publisher.republishAlarms(pending);
  }

  cluster.onChange(republish);
  return {
    async beforeStart(): Promise<void> {
      if (await isBackup(store)) restored = await readAlarms<EventItem>(store);
    },
    onConnect(isFresh): void {
      if (isFresh && restored && !restateAll(context, restored)) {
        const reason = "it has too many alarms to restate them all. Close at the webhooks those that /status lacks.";
        onNotice({ kind: "advice", cause: "restored", subject: name, reason });
      }
      restored = undefined;
      hasBrokerForgotten ||= isFresh;
      republish();
      void publisher.requestRetainedAlarms(pending);
    },
    onRetained: (delivery) => forwardCorrection(context, publisher.correctAlarm(delivery)),
  };
}
