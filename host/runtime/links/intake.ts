// Connects a site to its broker: sensors' messages go to the gateway, and a broker that has forgotten is told again.

import { readFact, saveFact } from "../../store/facts.ts";
import type { Delivery } from "../../sync/link.ts";
import { copyDetector, withoutCovered } from "../../sync/overlaps.ts";
import { passOn, restateAll } from "../gateway/restore.ts";
import type { StatePublisher } from "../gateway/states.ts";
import type { EventItem } from "../outbox/items.ts";
import type { Outbox } from "../outbox/outbox.ts";
import { type Publisher, siteTopic } from "../outbox/publisher.ts";
import { INNER_PREFIX } from "../plan.ts";
import type { Plugin, PluginContext } from "../plugin.ts";
import { BrokerQueue } from "./broker-queue.ts";
import type { LinkAlarms } from "./link-alarms.ts";

const FILTERS_FACT = "filters";

interface IntakeParts {
  plugins: Plugin[];
  outbox: Outbox;
  publisher: Publisher;
  states: StatePublisher;
  linkAlarms: LinkAlarms;
  /** After a restore, those that were on at the backup. */
  restoredAlarms: EventItem[] | undefined;
}

/** Gives the part of it that must be stopped. */
export async function startIntake(context: PluginContext, parts: IntakeParts): Promise<Plugin> {
  const { name, bus, store, gateway, committer, cluster, onNotice } = context;
  const { plugins, outbox, publisher, states, linkAlarms, restoredAlarms } = parts;
  const pending = (): Promise<EventItem[]> => outbox.pendingEvents(publisher);
  const subscriptions = new Map(plugins.flatMap((plugin) => Object.entries(plugin.subscriptions ?? {})));
  const sources = gateway.liveWorlds
    .flatMap(({ mapper }) => mapper.filters)
    .filter((filter) => !filter.startsWith(INNER_PREFIX));
  const queue = new BrokerQueue(context, linkAlarms, sources.length > 0);
  const { markerTopic } = queue;
  const filters = [...withoutCovered([...sources, ...subscriptions.keys()]), ...(markerTopic ? [markerTopic] : [])];
  const isCopy = bus.isOwn ? undefined : copyDetector(filters, context.clock);
  const formerFilters = (await readFact<string[]>(store, FILTERS_FACT)) ?? [];
  const own = `${siteTopic(name)}/`;
  let hasConnected = false;
  let isForgotten = false;

  function take(delivery: Delivery, acknowledge: () => void): void {
    const isMarker = queue.take(delivery);
    if (isMarker || isCopy?.(delivery)) {
      // MQTT wants acknowledgements in the order of arrival.
      committer.afterCommit(acknowledge);
      return;
    }
    const handler = subscriptions.size ? subscriptions.get(delivery.topic) : undefined;
    handler?.(delivery);
    const isOwn = handler !== undefined || delivery.topic.startsWith(own);
    if (isOwn && delivery.retained) passOn(context, publisher.correctAlarm(delivery));
    if (isOwn && (delivery.qos === 0 || cluster.isShared)) acknowledge();
    else gateway.take(isOwn ? { ...delivery, payload: new Uint8Array() } : delivery, acknowledge);
  }

  function restateAlarms(): void {
    if (!isForgotten || !cluster.isLeader) return;
    isForgotten = false;
    void publisher.restateAlarms(pending);
  }

  function onReady(isFresh: boolean): void {
    if (!hasConnected && `${filters}` !== `${formerFilters}`)
      committer.later(FILTERS_FACT, 0, () => [saveFact(FILTERS_FACT, filters)]);
    if (isFresh && hasConnected) for (const liveWorld of gateway.liveWorlds) liveWorld.republishOutputs();
    if (isFresh || !hasConnected) states.republishAll();
    if (isFresh && !hasConnected && restoredAlarms && !restateAll(context, restoredAlarms)) {
      const reason = "it has too many alarms to restate them all. Close at the webhooks those that /status lacks.";
      onNotice({ kind: "advice", cause: "restored", subject: name, reason });
    }
    queue.onConnected(isFresh && (hasConnected || formerFilters.length > 0));
    isForgotten ||= isFresh;
    restateAlarms();
    void publisher.recallAlarms(pending);
    for (const plugin of plugins) plugin.onConnect?.();
    hasConnected = true;
    committer.add({});
  }

  cluster.onChange(restateAlarms);
  linkAlarms.watch();
  await bus.start({ filters, formerFilters, markerTopic, take, onReady });
  return queue;
}
