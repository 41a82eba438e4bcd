// Reads ahead in the outbox for one consumer, into its fair queue. It runs beside the deliveries, so a new alarm is
// queued as soon as it is committed, however slow the consumer is.

import { Retry } from "../../base/retry.ts";
import { type ConsumerProgress, type OutboxRow, readItems, readItemsAt } from "../../store/outbox.ts";
import type { Context } from "../context.ts";
import { RETRY_MS_FIRST, RETRY_MS_MAX } from "../limits.ts";
import { type Consumer, isOrdered } from "./consumer.ts";
import { FairQueue, type QueueEntry } from "./fair-queue.ts";
import { ITEM_TYPES, type Item } from "./items.ts";
import { CACHED_ITEMS_MAX, SCAN_ITEMS } from "./limits.ts";

export interface OutboxListener {
  /** More has been read or delivered. */
  onProgress(): void;
  /** The reader does not pass these positions until this resolves. */
  onDamage(positions: number[]): Promise<void>;
}

export class OutboxReader {
  readonly queue: FairQueue;
  /** Taken from the queue, and not yet delivered. */
  batch: QueueEntry[] = [];
  /** It reads no further while the queue is this long. */
  readAhead = Number.POSITIVE_INFINITY;
  /** The outbox's end, as far as it has been told. */
  end: number;
  private readonly context: Context;
  private readonly consumer: Consumer;
  private readonly listener: OutboxListener;
  private readonly retry: Retry;
  private readonly cache = new Map<number, Item>();
  /** The position of the first item that it has not read. */
  private next: number;
  private isReading = false;
  private isStopped = false;

  constructor(context: Context, consumer: Consumer, progress: ConsumerProgress, listener: OutboxListener) {
    this.context = context;
    this.consumer = consumer;
    this.listener = listener;
    this.retry = new Retry(context.clock, RETRY_MS_FIRST, RETRY_MS_MAX);
    this.queue = new FairQueue(progress.lanes);
    this.next = this.end = progress.position;
  }

  /** How many items are yet to be read or delivered. */
  get lag(): number {
    return Math.max(this.end - this.next, 0) + this.queue.size + this.batch.length;
  }

  get progress(): ConsumerProgress {
    return this.queue.progressAt(Math.min(this.next, this.queue.oldestPosition, this.batch[0]?.position ?? this.next));
  }

  /** The rule and log under which it is queued. */
  private laneOf(item: Item): [rule: string, log: string] {
    if (isOrdered(this.consumer)) return ["", ""];
    return [item.type === "event" ? (item.rule ?? item.kind) : item.type, item.log];
  }

  isDelivered({ position, item }: OutboxRow<Item>): boolean {
    return this.queue.isDelivered(...this.laneOf(item), position);
  }

  /** Reads up to `end`. A failure is tried again. */
  async read(): Promise<void> {
    if (this.isReading) return;
    this.isReading = true;
    try {
      const { consumer, context } = this;
      const readAhead = (): number => (isOrdered(consumer) ? consumer.batch : this.readAhead);
      while (!this.isStopped && this.next < this.end && this.queue.size < readAhead()) {
        const end = Math.min(this.end, this.next + (isOrdered(consumer) ? consumer.batch : SCAN_ITEMS));
        await this.readPage(end);
        this.listener.onProgress();
        // A long backlog must leave time for ingest.
        if (end < this.end) await new Promise<void>((resolve) => context.clock.soon(resolve));
      }
      this.retry.reset();
    } catch (error) {
      if (this.isStopped) return;
      const reason = (error as Error).message;
      this.context.onNotice({ kind: "failure", cause: "store", subject: this.consumer.name, reason });
      this.retry.schedule(() => this.read());
    } finally {
      this.isReading = false;
    }
  }

  private async readPage(end: number): Promise<void> {
    const unwanted = ITEM_TYPES.filter((type) => !this.consumer.wants.includes(type));
    const { rows, damaged } = await readItems<Item>(this.context.store, this.next, end, unwanted);
    if (damaged.length && !this.isStopped) await this.listener.onDamage(damaged);
    for (const { position, item } of rows) {
      const isQueued = position >= this.next && this.queue.add(...this.laneOf(item), position);
      if (isQueued && this.cache.size < CACHED_ITEMS_MAX) this.cache.set(position, item);
    }
    this.next = Math.max(this.next, end);
  }

  /** Gives the same until `finishBatch`, less any item that has been trimmed meanwhile. */
  async nextBatch(): Promise<OutboxRow<Item>[]> {
    if (this.batch.length === 0) this.batch = this.queue.take(this.consumer.batch);
    const { batch, cache } = this;
    void this.read();
    const uncached = batch.map(({ position }) => position).filter((position) => !cache.has(position));
    if (uncached.length) {
      const { rows, damaged } = await readItemsAt<Item>(this.context.store, uncached);
      if (damaged.length && !this.isStopped) await this.listener.onDamage(damaged);
      for (const { position, item } of rows) cache.set(position, item);
    }
    return batch.map(({ position }) => ({ position, item: cache.get(position)! })).filter(({ item }) => item);
  }

  finishBatch(): void {
    this.queue.markDelivered(this.batch);
    for (const { position } of this.batch) this.cache.delete(position);
    this.batch = [];
  }

  /** For a consumer that takes all in order: gives up the items before `start`. */
  skipTo(start: number): void {
    const isKept = ({ position }: QueueEntry): boolean => position >= start;
    this.batch = this.batch.filter(isKept);
    while (this.queue.oldestPosition < start) this.queue.take(1);
    for (const position of this.cache.keys()) if (position < start) this.cache.delete(position);
    this.next = Math.max(this.next, start);
  }

  stop(): void {
    this.isStopped = true;
    this.retry.stop();
  }
}
