// Home Assistant's MQTT discovery, on the site's broker. Its sensors read the state that the site publishes anyway. The
// announced topics are kept in the store, so that an entity or field that goes while the server is down is removed too.

import { Retry } from "../../../base/retry.ts";
import type { EventItem, Item } from "../../../runtime/outbox/items.ts";
import { PUBLISH_ITEMS } from "../../../runtime/outbox/limits.ts";
import { readAlarms } from "../../../store/alarms.ts";
import { readFacts, saveFact } from "../../../store/facts.ts";
import type { Bridge, BridgeContext } from "../bridge.ts";
import { EntityTracker, type TrackedEntity } from "../entity-tracker.ts";
import type { BridgeHealth } from "../health.ts";
import { DISCOVERY_BATCH, DISCOVERY_MS } from "../limits.ts";
import type { HomeAssistantPlan } from "./config.ts";
import { deviceId, discoveryOf, problemTopic } from "./discovery.ts";

/** The prefix of the facts that list each device's retained topics, by its id. */
const FACT = "home-assistant/";

/** With no entity, the device is to be removed. */
type Change = [id: string, tracked: TrackedEntity | undefined];

class HomeAssistantBridge implements Bridge {
  readonly consumer: Bridge["consumer"] = { wants: ["event"], batch: PUBLISH_ITEMS, deliver: this.deliver.bind(this) };
  readonly subscriptions: Bridge["subscriptions"];
  /** The broker or Home Assistant may have forgotten everything. */
  private mustAnnounceAll = true;
  private readonly plan: HomeAssistantPlan;
  private readonly context: BridgeContext;
  private readonly health: BridgeHealth;
  private readonly announced = new Map<string, TrackedEntity>();
  private readonly ids = new WeakMap<TrackedEntity, string>();
  private trackers: EntityTracker[] = [];
  private published = new Map<string, string[]>();
  /** The topics of the problem sensors that are on, as far as the outbox has delivered. */
  private on = new Set<string>();
  private readonly timer: Retry;
  private isStopped = false;

  constructor(plan: HomeAssistantPlan, context: BridgeContext) {
    this.plan = plan;
    this.context = context;
    this.health = context.addHealth(plan.prefix);
    this.timer = new Retry(context.clock, DISCOVERY_MS);
    this.subscriptions = {
      [plan.birth]: ({ payload }) => Buffer.from(payload).toString() === "online" && this.onConnect(),
    };
  }

  onConnect(): void {
    this.mustAnnounceAll = true;
  }

  private topicOf({ log, entity, rule }: EventItem): string {
    return problemTopic(this.context.name, log, entity, rule!);
  }

  /** The outbox may deliver before `start`. */
  async beforeStart(): Promise<void> {
    const { store } = this.context;
    this.published = await readFacts<string[]>(store, FACT);
    this.on = new Set((await readAlarms<EventItem>(store)).map((alarm) => this.topicOf(alarm)));
  }

  start(): void {
    this.trackers = this.plan.worlds.map((world) => new EntityTracker(this.context, world));
    void this.announceChanges();
  }

  stop(): void {
    this.isStopped = true;
    this.timer.stop();
  }

  private async send(topic: string, payload: string): Promise<void> {
    const reason = await this.context.bus.send(topic, payload, true);
    if (reason) throw new Error(`the broker refused ${topic}: ${reason}`);
    this.health.sent++;
  }

  private async deliver(items: Item[]): Promise<void> {
    const sent = items.map((item) => {
      if (item.type !== "event" || (item.kind !== "raised" && item.kind !== "cleared")) return undefined;
      const topic = this.topicOf(item);
      this.on[item.kind === "raised" ? "add" : "delete"](topic);
      const isKnown = this.published.get(deviceId(this.context.name, item.log, item.entity))?.includes(topic);
      return isKnown && this.send(topic, item.kind === "raised" ? "ON" : "OFF");
    });
    await Promise.all(sent);
  }

  /** If there are more entities than the limit, those that are announced already come first. */
  private changes(): Change[] {
    const isChanged = this.trackers.map((tracker) => tracker.update()).some(Boolean);
    if (!isChanged && !this.mustAnnounceAll) return [];
    if (this.mustAnnounceAll) this.announced.clear();
    this.mustAnnounceAll = false;
    const { published, announced, ids, context, plan } = this;
    const idOf = (tracked: TrackedEntity): string =>
      ids.get(tracked) ?? ids.set(tracked, deviceId(context.name, tracked.world, tracked.name)).get(tracked)!;
    const all = ([] as TrackedEntity[]).concat(
      ...this.trackers.map(({ entities }) => entities.filter((each) => each !== undefined)),
    );
    const wanted = new Map<string, TrackedEntity>();
    for (const tracked of all.filter((each) => published.has(idOf(each))).concat(all)) {
      if (wanted.size === plan.limit) break;
      wanted.set(idOf(tracked), tracked);
    }
    const left = all.length - wanted.size;
    if (left > this.health.refused)
      context.notify(
        "refusal",
        plan.prefix,
        `${left} of ${all.length} entities are not shown. Raise the bridge's "limit".`,
      );
    this.health.refused = Math.max(this.health.refused, left);
    const gone = [...published.keys()].filter((id) => !wanted.has(id)).map((id): Change => [id, undefined]);
    return [...gone, ...[...wanted].filter(([id, tracked]) => announced.get(id) !== tracked)];
  }

  /** A topic is in the store before it is published, and stays until it has been cleared. */
  private async announce([id, tracked]: Change): Promise<void> {
    const { context, published } = this;
    const options = { site: context.name, prefix: this.plan.prefix, hasStatus: !context.bus.isOwn };
    const { configs, problems } = tracked ? discoveryOf(options, tracked) : { configs: new Map(), problems: [] };
    const topics = [...configs.keys(), ...problems];
    const before = published.get(id) ?? [];
    if (`${topics}` !== `${before}`) {
      await Promise.all(before.filter((topic) => !topics.includes(topic)).map((topic) => this.send(topic, "")));
      await context.committer.write(saveFact(FACT + id, topics.length ? topics : undefined));
    }
    if (!tracked) {
      published.delete(id);
      this.announced.delete(id);
      return;
    }
    published.set(id, topics);
    this.announced.set(id, tracked);
    await Promise.all([
      ...problems.map((topic) => this.send(topic, this.on.has(topic) ? "ON" : "OFF")),
      ...[...configs].map(([topic, config]) => this.send(topic, config)),
    ]);
  }

  private async announceChanges(): Promise<void> {
    const { context, health } = this;
    try {
      const isUp = context.bus.isUp;
      const changes = isUp ? this.changes() : [];
      for (let first = 0; first < changes.length && !this.isStopped; first += DISCOVERY_BATCH) {
        await Promise.all(changes.slice(first, first + DISCOVERY_BATCH).map((change) => this.announce(change)));
        await new Promise<void>((resolve) => context.clock.soon(resolve));
      }
      health.report(isUp ? null : "the broker is not connected");
    } catch (error) {
      this.mustAnnounceAll = true;
      health.report((error as Error).message);
      if (!this.isStopped) context.notify("failure", health.part, health.problem!);
    }
    this.timer.schedule(() => this.announceChanges());
  }
}

export function open(plan: HomeAssistantPlan, context: BridgeContext): Bridge {
  return new HomeAssistantBridge(plan, context);
}
