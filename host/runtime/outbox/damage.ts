// What the outbox does when waiting items are lost, to damage or in a salvage of the store. Nobody can say what they
// were, so it delivers every alarm that is on again.

import { SerialQueue } from "../../base/serial-queue.ts";
import { readAlarms } from "../../store/alarms.ts";
import { readFact, saveFact } from "../../store/facts.ts";
import { readEnd, SALVAGED_FACT } from "../../store/outbox.ts";
import { INCIDENT_MS } from "../alarms/site-alarms.ts";
import type { Context } from "../context.ts";
import { type EventItem, type Item, isAlarm, subjectOf } from "./items.ts";

const MESSAGE =
  "Items that waited for delivery were damaged on disk. The alarms that are on are sent again, but a clearing or " +
  "another event may be missed: compare the receivers with /status, and check the disk.";

export class DamageHandler {
  private readonly context: Context;
  private readonly queue = new SerialQueue();
  /** The alarms have been restated after every item before this. */
  private restatedEnd = 0;
  /** While alarms are being restated: the subjects that have changed since they were read. */
  private changed: Set<string> | undefined;

  constructor(context: Context) {
    this.context = context;
  }

  /** Call it with each commit's items. It leaves out a restated alarm that a newer change has overtaken. */
  filter(items: Item[]): Item[] {
    const { changed } = this;
    if (!changed) return items;
    return items.filter((item) => {
      if (item.type !== "event" || !isAlarm(item)) return true;
      if (!item.isForBroker) changed.add(subjectOf(item));
      return !item.isForBroker || !changed.has(subjectOf(item));
    });
  }

  /** Resolves once the alarm `store_damaged` and the restated alarms are on disk. */
  report(positions: number[]): Promise<void> {
    const alarm = { rule: "store_damaged", entity: "outbox", message: MESSAGE, lastsMs: INCIDENT_MS };
    return this.queue.run(async () => {
      if (positions.at(-1)! >= this.restatedEnd) await this.restate(() => this.context.alarms.raise(alarm));
    });
  }

  /** A salvage has an alarm of its own. */
  restateIfSalvaged(): Promise<void> {
    return this.queue.run(async () => {
      if (await readFact(this.context.store, SALVAGED_FACT)) await this.restate();
    });
  }

  private async restate(raise?: () => void): Promise<void> {
    const { store, committer } = this.context;
    this.changed = new Set();
    try {
      // A commit that is under way has not passed `filter`, so it must be on disk before the alarms are read.
      await committer.flush();
      const end = await readEnd(store);
      const on = await readAlarms<EventItem>(store);
      raise?.();
      const items = on.map((alarm): EventItem => ({ ...alarm, restated: true, isForBroker: true }));
      const writes = [saveFact(SALVAGED_FACT, undefined)];
      await new Promise<void>((resolve) => committer.add({ items, writes, after: [resolve] }));
      this.restatedEnd = end;
    } finally {
      this.changed = undefined;
    }
  }
}
