// The list of alarms that are on follows the events in each log. No event marks a restore, a salvage, a wipe, a gap or
// an upgrade, so after those the list is compared with the world, on a gateway and a hub alike.

import { isoTime } from "../../log/timeline.ts";
import { raisedRules } from "../../world/alarms.ts";
import { Names } from "../../world/names.ts";
import type { World } from "../../world/world.ts";
import { type EventItem, type Item, withdrawalOf } from "../outbox/items.ts";

const keyOf = (entity: string, rule: string | null): string => `${rule} ${entity}`;

/**
 * The events that make a log's alarms agree with its world, which is undefined if there is none any more.
 * `items` are the alarms in the store, and then the items that are on their way there.
 */
export function diffAlarms(log: string, world: World | undefined, items: Item[], utcMs: number): EventItem[] {
  const listed = new Map<string, EventItem>();
  for (const item of items) {
    if (item.type !== "event" || item.log !== log || item.origin || item.restated) continue;
    if (item.kind === "raised") listed.set(keyOf(item.entity, item.rule), item);
    if (item.kind === "cleared") listed.delete(keyOf(item.entity, item.rule));
  }
  const [names, time] = [new Names(log), isoTime(utcMs)];
  const raised: EventItem[] = [];
  for (let index = 0; world && index < world.used; index++) {
    for (const code of raisedRules(world, index)) {
      const { name: rule, message } = world.schema.rules[code];
      const entity = names.of(world, world.handleOf(index));
      if (listed.delete(keyOf(entity, rule))) continue;
      const id = `${Buffer.from(log).toString("base64url")}-${index}-${code}-${utcMs}-found`;
      raised.push({ type: "event", id, log, time, entity, rule, kind: "raised", message });
    }
  }
  return [...listed.values()].map((alarm) => withdrawalOf(alarm, utcMs)).concat(raised);
}
