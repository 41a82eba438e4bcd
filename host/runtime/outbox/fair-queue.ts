// The positions of the items that wait for one consumer, in a fair queue: rules take turns, and within a rule so do
// logs. A flood of one rule's alarms, or of one log's, therefore delays any other alarm by only a turn. The items of
// one rule and log are a lane, and stay in order.

import type { ConsumerProgress } from "../../store/outbox.ts";
import { IN_ORDER_ITEMS_MAX } from "./limits.ts";

interface Lane {
  rule: string;
  log: string;
  key: string;
  positions: number[];
  /** The index of the first that still waits. */
  head: number;
}

export interface QueueEntry {
  lane: string;
  position: number;
}

const keyOf = (rule: string, log: string): string => `${rule} ${log}`;

function first<Value>(map: Map<string, Value>): Value {
  return map.values().next().value!;
}

export class FairQueue {
  size = 0;
  /** By rule and then by log, each in the order of their turns. None is empty. */
  private readonly lanes = new Map<string, Map<string, Lane>>();
  /** By lane: the position after its last delivery. */
  private readonly delivered: Map<string, number>;
  /** No lane has been delivered past this. */
  private deliveredEnd: number;

  constructor(delivered: ConsumerProgress["lanes"]) {
    this.delivered = new Map(delivered);
    this.deliveredEnd = delivered.reduce((most, [, end]) => Math.max(most, end), 0);
  }

  /** Call it in the order of positions. False if the item was delivered before a restart. */
  add(rule: string, log: string, position: number): boolean {
    if (this.isDelivered(rule, log, position)) return false;
    const logs = this.lanes.get(rule) ?? this.lanes.set(rule, new Map()).get(rule)!;
    const lane = logs.get(log) ?? logs.set(log, { rule, log, key: keyOf(rule, log), positions: [], head: 0 }).get(log)!;
    lane.positions.push(position);
    this.size++;
    return true;
  }

  isDelivered(rule: string, log: string, position: number): boolean {
    return position < this.deliveredEnd && position < (this.delivered.get(keyOf(rule, log)) ?? 0);
  }

  get rules(): string[] {
    return [...this.lanes.keys()];
  }

  private get oldestLane(): Lane | undefined {
    let oldest: Lane | undefined;
    for (const logs of this.lanes.values())
      for (const lane of logs.values())
        if (!oldest || lane.positions[lane.head] < oldest.positions[oldest.head]) oldest = lane;
    return oldest;
  }

  get oldestPosition(): number {
    const lane = this.oldestLane;
    return lane ? lane.positions[lane.head] : Number.POSITIVE_INFINITY;
  }

  /** The lane and its rule go to the back of their turns. */
  private shift(lane: Lane): QueueEntry {
    const position = lane.positions[lane.head++];
    const logs = this.lanes.get(lane.rule)!;
    this.size--;
    logs.delete(lane.log);
    this.lanes.delete(lane.rule);
    if (lane.head < lane.positions.length) logs.set(lane.log, lane);
    if (logs.size) this.lanes.set(lane.rule, logs);
    if (2 * lane.head > lane.positions.length)
      Object.assign(lane, { positions: lane.positions.slice(lane.head), head: 0 });
    return { lane: lane.key, position };
  }

  /** Up to `count` entries, in the order of their positions. */
  take(count: number): QueueEntry[] {
    const entries: QueueEntry[] = [];
    if (this.size <= count) {
      for (const logs of this.lanes.values())
        for (const { key, positions, head } of logs.values())
          for (let i = head; i < positions.length; i++) entries.push({ lane: key, position: positions[i] });
      this.lanes.clear();
      this.size = 0;
    }
    const isInOrder = this.size <= IN_ORDER_ITEMS_MAX;
    while (entries.length < count && this.size > 0)
      entries.push(this.shift(isInOrder ? this.oldestLane! : first(first(this.lanes))));
    return entries.sort((a, b) => a.position - b.position);
  }

  markDelivered(entries: QueueEntry[]): void {
    // With nothing older left waiting, the consumer's position alone covers them.
    if (this.size === 0) return;
    for (const { lane, position } of entries) this.delivered.set(lane, position + 1);
    this.deliveredEnd = Math.max(this.deliveredEnd, (entries.at(-1)?.position ?? 0) + 1);
  }

  /** `position` is that of the oldest item which is not delivered. */
  progressAt(position: number): ConsumerProgress {
    for (const [lane, end] of this.delivered) if (end <= position) this.delivered.delete(lane);
    return { position, lanes: [...this.delivered] };
  }
}
