// Events that a gateway adds to its worlds' own, so that the alarms which others hold agree with those worlds.

import type { Sql } from "../../store/driver.ts";
import { readAlarms } from "../../store/outbox.ts";
import type { Clock } from "../../sync/link.ts";
import { conditionsOf, raisedRules } from "../../world/alarms.ts";
import { emptyCommit } from "../committer.ts";
import { RESTATED_MAX } from "../limits.ts";
import type { EventItem } from "../outbox/items.ts";
import type { Watcher } from "../outbox/watch.ts";
import type { Gateway } from "./gateway.ts";

/** An alarm whose entity, rule or world is gone can no longer be cleared by its pack. */
export async function clearOrphans(gateway: Gateway, sql: Sql, worldNames: string[], clock: Clock): Promise<void> {
  const isOrphan = ({ log, entity, rule }: EventItem): boolean => {
    const liveWorld = gateway.liveWorld(log);
    const hasRule = liveWorld?.world.schema.rules.some(({ name }) => name === rule);
    return worldNames.includes(log) && (!hasRule || liveWorld?.recorder.roster.find(entity) === undefined);
  };
  const orphans = (await readAlarms<EventItem>(sql)).filter(isOrphan);
  const time = new Date(clock.utcMs()).toISOString();
  const items = orphans.map(({ type, id, log, entity, rule }): EventItem => {
    return { type, id: `${id}-retired`, log, time, entity, rule, kind: "cleared" };
  });
  gateway.keep({ ...emptyCommit(), items });
}

/** Calls once a log's change of pack is on disk. */
export function afterUpgrade(call: (log: string) => void): Watcher {
  return ({ frame, log }, commit) => {
    if (frame.kind === "base" && frame.cause === "upgrade") commit.after.push(() => call(log.device));
  };
}

/** Gives a gateway's correction of its broker to its other consumers too, unless its world has since moved on. */
export function passOn(gateway: Gateway, correction: EventItem | undefined): void {
  if (!correction) return;
  const liveWorld = gateway.liveWorld(correction.log);
  const entity = liveWorld?.recorder.roster.find(correction.entity);
  const on = liveWorld && entity !== undefined ? raisedRules(liveWorld.world, entity) : [];
  const isOn = on.some((code) => liveWorld!.world.schema.rules[code].name === correction.rule);
  if (isOn === (correction.kind === "raised")) gateway.keep({ ...emptyCommit(), items: [correction] });
}

/**
 * After a restore with no broker that remembers, any alarm may have been raised or cleared since the backup. This
 * passes on those that were `on` then, and a `cleared` for each other that an entity has. False if there are too many.
 */
export function restateAll(gateway: Gateway, on: EventItem[], utcMs: number): boolean {
  const time = new Date(utcMs).toISOString();
  const alarms = on.filter(({ log }) => gateway.liveWorld(log));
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
  for (const alarm of alarms.slice(0, RESTATED_MAX)) passOn(gateway, { ...alarm, restated: true });
  return alarms.length <= RESTATED_MAX;
}
