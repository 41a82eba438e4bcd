// What the outbox does when items are damaged. Nobody can say what they were, so it raises `store_damaged` and
// delivers every alarm that is on again.

import { SerialQueue } from "../../base/serial-queue.ts";
import { readAlarms } from "../../store/alarms.ts";
import { readEnd } from "../../store/outbox.ts";
import { repairOutbox } from "../../store/outbox-repair.ts";
import type { Context } from "../context.ts";
import { INCIDENT_MS } from "../site-alarms.ts";
import { type EventItem, type Item, isAlarm, subjectOf } from "./items.ts";

export class DamageHandler {
  private readonly context: Context;
  private readonly oldestNeeded: () => number;
  private readonly repairs = new SerialQueue();
  private readonly restatements = new SerialQueue();
  /** The alarms have been restated after every item before this. */
  private restatedEnd = 0;
  /** While alarms are being restated: the subjects that have changed since they were read. */
  private changed: Set<string> | undefined;
  private checkedFailure: string | undefined;

  constructor(context: Context, oldestNeeded: () => number) {
    this.context = context;
    this.oldestNeeded = oldestNeeded;
  }

  /** Call it with each try of each commit. Gives the items that are to be written. */
  filter(items: Item[]): Item[] {
    const { changed, context } = this;
    const { failure } = context.committer;
    // A corrupt page of the outbox may be why commits fail.
    if (failure && failure !== this.checkedFailure) this.repair().catch(() => {});
    this.checkedFailure = failure;
    if (!changed) return items;
    return items.filter((item) => {
      if (item.type !== "event" || !isAlarm(item)) return true;
      if (!item.isForBroker) changed.add(subjectOf(item));
      return !item.isForBroker || !changed.has(subjectOf(item));
    });
  }

  /** Resolves once the alarm and the restated alarms are on disk. */
  async report(positions: number[]): Promise<void> {
    await this.repair();
    await this.restatements.run(async () => {
      if (positions.at(-1)! >= this.restatedEnd) await this.restate();
    });
  }

  private async repair(): Promise<void> {
    const { store } = this.context;
    if (await this.repairs.run(() => repairOutbox(store, this.oldestNeeded()))) this.raise();
  }

  private raise(): void {
    const message =
      "Items that waited for delivery were damaged on disk. The alarms that are on are sent again, but a clearing or " +
      "another event may be missed: compare the receivers with /status, and check the disk.";
    this.context.alarms.raise({ rule: "store_damaged", entity: "outbox", message, lastsMs: INCIDENT_MS });
  }

  private async restate(): Promise<void> {
    const { store, committer } = this.context;
    this.changed = new Set();
    try {
      // A commit that is under way has not passed `filter`, so it must be on disk before the alarms are read.
      await committer.flush();
      const end = await readEnd(store);
      const on = await readAlarms<EventItem>(store);
      this.raise();
      const items = on.map((alarm): EventItem => ({ ...alarm, restated: true, isForBroker: true }));
      await new Promise<void>((resolve) => committer.add({ items, after: [resolve] }));
      this.restatedEnd = end;
    } finally {
      this.changed = undefined;
    }
  }
}
