// A hub's alarms follow the events in a sender's log. Where the log jumps to another state, as after a restore, a wipe,
// a gap or an upgrade, no event tells of the difference, so the hub's alarms are brought into line with the world.

import { isoTime } from "../../log/timeline.ts";
import type { FrameMessage } from "../../sync/message.ts";
import { raisedRules } from "../../world/alarms.ts";
import { Names } from "../../world/names.ts";
import type { World } from "../../world/world.ts";
import type { IngestResult } from "../hub/sender-logs.ts";
import type { EventItem, Item } from "../outbox/items.ts";

const keyOf = ({ entity, rule }: Pick<EventItem, "entity" | "rule">): string => JSON.stringify([entity, rule]);

/** `isKnown` says that the hub had a log of the sender before. Both branches of a fork go on, each with its alarms. */
export function isJump(outcome: IngestResult, { frames }: FrameMessage, isKnown: boolean): boolean {
  if (outcome !== "stored") return outcome === "restored" || outcome === "joined";
  return frames.some(
    (frame) => frame.kind === "base" && frame.cause !== "routine" && (isKnown || frame.cause !== "start"),
  );
}

/** `stored` are the log's alarms in the store, and `pending` the items that are on their way there. */
export function realign(
  log: string,
  world: World | undefined,
  stored: EventItem[],
  pending: Item[],
  utcMs: number,
): EventItem[] {
  const held = new Map<string, EventItem>();
  for (const item of [...stored, ...pending]) {
    if (item.type !== "event" || item.log !== log || item.origin) continue;
    if (item.kind === "raised") held.set(keyOf(item), item);
    if (item.kind === "cleared") held.delete(keyOf(item));
  }
  const [names, time] = [new Names(log), isoTime(utcMs)];
  const raised: EventItem[] = [];
  for (let index = 0; world && index < world.used; index++) {
    for (const code of raisedRules(world, index)) {
      const { name: rule, message } = world.schema.rules[code];
      const entity = names.of(world, world.handleOf(index));
      const id = `${Buffer.from(log).toString("base64url")}-${index}-${code}-${utcMs}-found`;
      if (!held.delete(keyOf({ entity, rule })))
        raised.push({ type: "event", id, log, time, entity, rule, kind: "raised", message });
    }
  }
  const withdraw = ({ type, id, entity, rule, message }: EventItem): EventItem => {
    return { type, id: `${id}-withdrawn`, log, time, entity, rule, kind: "cleared", message };
  };
  return [...[...held.values()].map(withdraw), ...raised];
}
