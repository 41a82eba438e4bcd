// One ordered stream of what has been committed: events, output changes and readings. It is written in the commit
// that causes it, and each consumer has a position in it that outlives a restart. An item is delivered at least once.
// Every hub adds to it, and their leader delivers it.

import type { Write } from "../../store/driver.ts";
import {
  addConsumers,
  addItems,
  readEnd,
  readEvents,
  readPositions,
  readWanted,
  saveAlarm,
  savePositions,
} from "../../store/outbox.ts";
import { signal } from "../../store/signals.ts";
import type { Commit } from "../commit.ts";
import type { Context } from "../context.ts";
import { FEED_KEPT_ITEMS, FEED_SCAN_ITEMS, POSITION_SAVE_MS, RETRY_MS_FIRST, RETRY_MS_MAX } from "../limits.ts";
import { Backlog } from "./backlog.ts";
import type { Consumer, Place } from "./consumer.ts";
import { type EventItem, eventItems, type Item, readingsItem } from "./items.ts";
import { derivedItem } from "./series.ts";
import type { OnFrame } from "./watch.ts";

const SIGNAL = "feed";

/** The store picks items by how their text starts. */
function textOf({ type, ...rest }: Item): string {
  return JSON.stringify({ type, ...rest });
}

function alarmWrites(items: Item[]): Write[] {
  return items.flatMap((item) => {
    if (item.type !== "event" || item.restated || (item.kind !== "raised" && item.kind !== "cleared")) return [];
    return saveAlarm(item.log, item.entity, item.rule!, item.kind === "raised" ? JSON.stringify(item) : undefined);
  });
}

export class Outbox {
  private readonly context: Context;
  private readonly backlog: Backlog;
  private consumers: Consumer[] = [];
  /** Undefined while another hub delivers. */
  private places: Place[] | undefined;
  private wanted = new Set<Item["type"]>();
  private end = 0;
  private isRunning = false;
  private looking: Promise<void> = Promise.resolve();
  private isLookDue = false;
  private cancelLook = (): void => {};

  constructor(context: Context) {
    this.context = context;
    this.backlog = new Backlog(context);
    context.committer.writesFor = this.writesFor;
    if (context.store.sharing) context.store.onSignal(SIGNAL, () => void this.look());
    context.peers.onChange(() => {
      if (!context.peers.isLeader) this.leave();
      return this.look();
    });
  }

  /** To be called before any commit. The positions of consumers that are not named are dropped. */
  async open(consumers: Consumer[]): Promise<void> {
    const { store, peers } = this.context;
    this.consumers = consumers;
    this.wanted = new Set(consumers.flatMap(({ wants }) => wants));
    // A hub may add items before any has led, and no consumer may start after those.
    if (peers.isShared) await store.commit([], [addConsumers(consumers.map(({ name }) => name))]);
    await this.read();
  }

  private async read(): Promise<void> {
    const { store, peers } = this.context;
    if (!peers.isLeader) return;
    const saved = this.places ? undefined : await readPositions(store);
    this.end = await readEnd(store);
    if (!saved || !peers.isLeader) return;
    this.places = this.consumers.map((consumer) => {
      return { consumer, position: saved.get(consumer.name) ?? this.end, isBusy: false, failures: 0 };
    });
    this.save();
  }

  /** Delivers whatever the store has that is new. */
  private look(): Promise<void> {
    if (this.isLookDue || !this.isRunning) return this.looking;
    this.isLookDue = true;
    this.looking = this.looking.then(async () => {
      this.isLookDue = false;
      this.cancelLook();
      try {
        await this.read();
        const trimmed = this.backlog.trim(this.places ?? []);
        for (const place of this.places ?? []) if (!place.isBusy) void this.run(place);
        if (await trimmed) this.save();
      } catch {
        if (this.isRunning) this.cancelLook = this.context.clock.after(RETRY_MS_FIRST, () => void this.look());
      }
    });
    return this.looking;
  }

  private leave(): void {
    for (const place of this.places ?? []) place.cancelRetry?.();
    this.places = undefined;
  }

  readonly onFrame: OnFrame = (seen, { items }) => {
    for (const item of eventItems(seen)) items.push(item);
    const item = this.wanted.has("readings") ? readingsItem(seen) : undefined;
    if (!item?.readings.length) return;
    items.push(item);
    const derived = this.wanted.has("derived") ? derivedItem(seen) : undefined;
    if (derived?.readings.length) items.push(derived);
  };

  private readonly writesFor = ({ items }: Commit): Write[] => {
    const kept = items.filter(({ type }) => this.wanted.has(type)).map(textOf);
    const added = kept.length ? [...addItems(kept), signal(SIGNAL)] : [];
    return [...alarmWrites(items), ...added];
  };

  readonly onCommit = ({ items }: Commit): void => {
    if (items.some(({ type }) => this.wanted.has(type))) void this.look();
  };

  /** How many items each consumer has yet to pass, if this hub delivers. */
  get lags(): { name: string; items: number }[] {
    return (this.places ?? []).map(({ consumer, position }) => ({ name: consumer.name, items: this.end - position }));
  }

  /** The events that a consumer has yet to pass. */
  async pendingEvents(consumer: Consumer): Promise<EventItem[]> {
    const { store } = this.context;
    const place = this.places?.find((each) => each.consumer === consumer);
    return readEvents(store, place?.position ?? (await readPositions(store)).get(consumer.name) ?? 0);
  }

  start(): void {
    this.isRunning = true;
    void this.look();
  }

  stop(): void {
    this.isRunning = false;
    this.cancelLook();
    for (const place of this.places ?? []) place.cancelRetry?.();
  }

  private save(): void {
    const { committer, peers } = this.context;
    committer.later("consumers", POSITION_SAVE_MS, () => {
      if (!this.places) return [];
      const positions = this.places.map(({ consumer, position }): [string, number] => [consumer.name, position]);
      const unread = Math.min(...positions.map(([, position]) => position));
      return savePositions(positions, Math.min(unread, this.end - (peers.isShared ? FEED_KEPT_ITEMS : 0)));
    });
  }

  private isServing(place: Place): boolean {
    return this.isRunning && this.places?.includes(place) === true;
  }

  private async run(place: Place): Promise<void> {
    const { store, clock, onNotice } = this.context;
    const { name, wants, batch } = place.consumer;
    place.isBusy = true;
    try {
      while (this.isServing(place) && place.position < this.end) {
        const reach = Math.min(this.end, place.position + Math.max(batch, FEED_SCAN_ITEMS));
        const rows = await readWanted(store, place.position, reach, wants, batch);
        const end = rows.length < batch ? reach : rows[batch - 1].position + 1;
        const items = rows.map(({ item }): Item => JSON.parse(item));
        if (items.length && this.isServing(place)) await place.consumer.deliver(items);
        if (!this.isServing(place)) break;
        Object.assign(place, { position: Math.max(end, place.position), failures: 0 });
        this.save();
        // A long backlog must leave time for ingest.
        if (end < this.end) await new Promise<void>((resolve) => clock.soon(resolve));
      }
      place.isBusy = false;
    } catch (error) {
      if (!this.isServing(place)) return;
      onNotice({ kind: "failure", cause: "delivery", subject: name, reason: (error as Error).message });
      const delayMs = Math.min(RETRY_MS_FIRST * 2 ** place.failures++, RETRY_MS_MAX);
      place.cancelRetry = clock.after(delayMs, () => void this.run(place));
    }
  }
}
