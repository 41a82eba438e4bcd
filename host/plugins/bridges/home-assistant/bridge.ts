// Announces entities to Home Assistant on the site's broker. Its sensors read the state that the site publishes anyway.
// What has been announced is kept in the store, so that an entity or field that goes while the server is down is
// taken back too.

import { PUBLISH_ITEMS } from "../../../runtime/limits.ts";
import type { EventItem, Item } from "../../../runtime/outbox/items.ts";
import { readAlarms } from "../../../store/alarms.ts";
import { readFacts, saveFact } from "../../../store/facts.ts";
import type { Bridge, Host } from "../bridge.ts";
import { Census, type Member } from "../census.ts";
import type { Meter } from "../health.ts";
import { ANNOUNCED_A_TURN, DISCOVERY_MS } from "../limits.ts";
import type { Plan } from "./config.ts";
import { deviceId, discoveryOf, problemTopic } from "./discovery.ts";

/** Followed by a device's id: its retained topics. */
const FACT = "home-assistant/";

/** With no member, the device is to go. */
type Change = [id: string, member: Member | undefined];

class Announcer {
  /** The broker or Home Assistant may have forgotten everything. */
  isForgotten = true;
  private readonly plan: Plan;
  private readonly host: Host;
  private readonly meter: Meter;
  private readonly announced = new Map<string, Member>();
  private readonly ids = new WeakMap<Member, string>();
  private censuses: Census[] = [];
  private held = new Map<string, string[]>();
  /** The problems' topics that are on, as far as the feed has come. */
  private on = new Set<string>();
  private loading: Promise<void> | undefined;
  private cancel: (() => void) | undefined;
  private isStopped = false;

  constructor(plan: Plan, host: Host) {
    this.plan = plan;
    this.host = host;
    this.meter = host.meter(plan.prefix);
  }

  private topicOf({ log, entity, rule }: EventItem): string {
    return problemTopic(this.host.name, log, entity, rule!);
  }

  private load(): Promise<void> {
    const { store } = this.host;
    this.loading ??= Promise.all([readFacts<string[]>(store, FACT), readAlarms<EventItem>(store)]).then(
      ([held, alarms]) => {
        this.held = held;
        this.on = new Set(alarms.map((alarm) => this.topicOf(alarm)));
      },
    );
    return this.loading;
  }

  async start(): Promise<void> {
    await this.load();
    this.censuses = this.plan.worlds.map((world) => new Census(this.host, world));
    void this.turn();
  }

  stop(): void {
    this.isStopped = true;
    this.cancel?.();
  }

  private async send(topic: string, payload: string): Promise<void> {
    const reason = await this.host.bus.send(topic, payload, true);
    if (reason) throw new Error(`the broker refused ${topic}: ${reason}`);
    this.meter.sent++;
  }

  async deliver(items: Item[]): Promise<void> {
    await this.load();
    const sent = items.map((item) => {
      if (item.type !== "event" || (item.kind !== "raised" && item.kind !== "cleared")) return undefined;
      const topic = this.topicOf(item);
      this.on[item.kind === "raised" ? "add" : "delete"](topic);
      const isKnown = this.held.get(deviceId(this.host.name, item.log, item.entity))?.includes(topic);
      return isKnown && this.send(topic, item.kind === "raised" ? "ON" : "OFF");
    });
    await Promise.all(sent);
  }

  /** Under the limit, those that Home Assistant has already keep their places. */
  private changes(): Change[] {
    const isChanged = this.censuses.map((census) => census.update()).some(Boolean);
    if (!isChanged && !this.isForgotten) return [];
    if (this.isForgotten) this.announced.clear();
    this.isForgotten = false;
    const { held, announced, ids, host, plan } = this;
    const idOf = (member: Member): string =>
      ids.get(member) ?? ids.set(member, deviceId(host.name, member.world, member.name)).get(member)!;
    const all = ([] as Member[]).concat(
      ...this.censuses.map(({ members }) => members.filter((each) => each !== undefined)),
    );
    const wanted = new Map<string, Member>();
    for (const member of all.filter((each) => held.has(idOf(each))).concat(all)) {
      if (wanted.size === plan.limit) break;
      wanted.set(idOf(member), member);
    }
    const left = all.length - wanted.size;
    if (left > this.meter.refused)
      host.notify(
        "refusal",
        plan.prefix,
        `${left} of ${all.length} entities are not shown. Raise the bridge's "limit".`,
      );
    this.meter.refused = Math.max(this.meter.refused, left);
    const gone = [...held.keys()].filter((id) => !wanted.has(id)).map((id): Change => [id, undefined]);
    return [...gone, ...[...wanted].filter(([id, member]) => announced.get(id) !== member)];
  }

  /** A topic is in the store before it is published, and stays until it has been cleared. */
  private async announce([id, member]: Change): Promise<void> {
    const { host, held } = this;
    const place = { site: host.name, prefix: this.plan.prefix, hasStatus: !host.bus.isOwn };
    const { configs, problems } = member ? discoveryOf(place, member) : { configs: new Map(), problems: [] };
    const topics = [...configs.keys(), ...problems];
    const before = held.get(id) ?? [];
    if (`${topics}` !== `${before}`) {
      await Promise.all(before.filter((topic) => !topics.includes(topic)).map((topic) => this.send(topic, "")));
      await host.committer.write(saveFact(FACT + id, topics.length ? topics : undefined));
    }
    if (!member) {
      held.delete(id);
      this.announced.delete(id);
      return;
    }
    held.set(id, topics);
    this.announced.set(id, member);
    await Promise.all([
      ...problems.map((topic) => this.send(topic, this.on.has(topic) ? "ON" : "OFF")),
      ...[...configs].map(([topic, config]) => this.send(topic, config)),
    ]);
  }

  private async turn(): Promise<void> {
    const { host, meter } = this;
    try {
      const isUp = host.bus.isUp;
      const changes = isUp ? this.changes() : [];
      for (let first = 0; first < changes.length && !this.isStopped; first += ANNOUNCED_A_TURN) {
        await Promise.all(changes.slice(first, first + ANNOUNCED_A_TURN).map((change) => this.announce(change)));
        await new Promise<void>((resolve) => host.clock.soon(resolve));
      }
      meter.report(isUp ? null : "the broker is not connected");
    } catch (error) {
      this.isForgotten = true;
      meter.report((error as Error).message);
      if (!this.isStopped) host.notify("failure", meter.part, meter.problem!);
    }
    if (!this.isStopped) this.cancel = host.clock.after(DISCOVERY_MS, () => void this.turn());
  }
}

export function open(plan: Plan, host: Host): Bridge {
  const announcer = new Announcer(plan, host);
  const again = (): void => {
    announcer.isForgotten = true;
  };
  return {
    consumer: { wants: ["event"], batch: PUBLISH_ITEMS, deliver: (items) => announcer.deliver(items) },
    subscriptions: { [plan.birth]: ({ payload }) => void (Buffer.from(payload).toString() === "online" && again()) },
    onConnect: again,
    start: () => announcer.start(),
    stop: async () => announcer.stop(),
  };
}
