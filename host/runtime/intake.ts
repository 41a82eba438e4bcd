// Connects a site to its broker: sensors' messages go to the gateway, and a broker that has forgotten is told again.

import { readFact, saveFact } from "../store/facts.ts";
import type { Delivery } from "../sync/link.ts";
import { disjoint } from "../sync/topics.ts";
import { type Committer, emptyCommit } from "./committer.ts";
import { passOn, restateAll } from "./gateway/alarms.ts";
import type { Gateway } from "./gateway/gateway.ts";
import type { States } from "./gateway/states.ts";
import { INNER_PREFIX } from "./guest.ts";
import type { SiteOptions } from "./options.ts";
import type { EventItem } from "./outbox/items.ts";
import type { Outbox } from "./outbox/outbox.ts";
import { type Publisher, siteTopic } from "./outbox/publisher.ts";
import type { Peers } from "./peers.ts";

const FILTERS_FACT = "filters";

export interface IntakeParts {
  gateway: Gateway;
  committer: Committer;
  peers: Peers;
  outbox: Outbox;
  publisher: Publisher;
  states: States;
  worldNames: string[];
  /** After a restore, those that were on at the backup. */
  restoredAlarms: EventItem[] | undefined;
}

export async function startIntake(options: SiteOptions, parts: IntakeParts): Promise<void> {
  const { name, bus, store, clock, guests = [], onNotice } = options;
  const { gateway, committer, peers, outbox, publisher, states, worldNames, restoredAlarms } = parts;
  const pending = (): Promise<EventItem[]> => outbox.pendingEvents(publisher);
  const ears = new Map(guests.flatMap((guest) => Object.entries(guest.ears ?? {})));
  const sources = gateway.liveWorlds.flatMap(({ mapper }) => mapper.filters);
  const filters = disjoint([...sources.filter((filter) => !filter.startsWith(INNER_PREFIX)), ...ears.keys()]);
  const formerFilters = (await readFact<string[]>(store, FILTERS_FACT)) ?? [];
  const own = `${siteTopic(name)}/`;
  let hasConnected = false;
  let isForgotten = false;

  function take(delivery: Delivery, acknowledge: () => void): void {
    const ear = ears.size ? ears.get(delivery.topic) : undefined;
    ear?.(delivery);
    const isOwn = ear !== undefined || delivery.topic.startsWith(own);
    if (isOwn && delivery.retained) passOn(gateway, publisher.correctAlarm(delivery, worldNames, clock.utcMs()));
    if (isOwn && (delivery.qos === 0 || peers.isShared)) acknowledge();
    else gateway.take(isOwn ? { ...delivery, payload: new Uint8Array() } : delivery, acknowledge);
  }

  function restateAlarms(): void {
    if (!isForgotten || !peers.isLeader) return;
    isForgotten = false;
    void publisher.restateAlarms(pending);
  }

  function onReady(isFresh: boolean): void {
    if (!hasConnected && `${filters}` !== `${formerFilters}`)
      committer.later(FILTERS_FACT, 0, () => [saveFact(FILTERS_FACT, filters)]);
    if (isFresh && hasConnected) for (const liveWorld of gateway.liveWorlds) liveWorld.restate();
    if (isFresh || !hasConnected) states.restate();
    if (isFresh && !hasConnected && restoredAlarms && !restateAll(gateway, restoredAlarms, clock.utcMs())) {
      const reason = "it has too many alarms to restate them all. Close at the webhooks those that /status lacks.";
      onNotice({ kind: "advice", cause: "restored", subject: name, reason });
    }
    isForgotten ||= isFresh;
    restateAlarms();
    void publisher.recallAlarms(worldNames, pending);
    for (const guest of guests) guest.onBusReady?.();
    hasConnected = true;
    gateway.keep(emptyCommit());
  }

  peers.onChange(restateAlarms);
  await bus.start({ filters, formerFilters, take, onReady });
}
