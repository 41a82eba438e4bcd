// What the outbox does when waiting items are lost, to damage or in a salvage of the store. Nobody can say what they
// were, so it delivers again every alarm that is on, every `cleared` that may not have been delivered, and every output.

import { SerialQueue } from "../../base/serial-queue.ts";
import { readAlarms } from "../../store/alarms.ts";
import { readFact, saveFact } from "../../store/facts.ts";
import { readClearings, readEnd, SALVAGED_FACT } from "../../store/outbox.ts";
import { INCIDENT_MS } from "../alarms/site-alarms.ts";
import type { PluginContext } from "../plugin.ts";
import { type EventItem, subjectOf } from "./items.ts";

const MESSAGE =
  "Items that waited for delivery were damaged on disk. Alarms and outputs are sent again, but another event may be " +
  "missed: look for it in history, and check the disk.";

export class DamageHandler {
  private readonly context: PluginContext;
  private readonly queue = new SerialQueue();
  /** The alarms have been restated after every item before this. */
  private restatedEnd = 0;

  constructor(context: PluginContext) {
    this.context = context;
  }

  /** Resolves once the restated alarms and the alarm `store_damaged` are on disk. */
  report(positions: number[]): Promise<void> {
    const { alarms, committer, gateway } = this.context;
    return this.queue.run(async () => {
      if (positions.at(-1)! < this.restatedEnd) return;
      await this.restate();
      alarms.raise({ rule: "store_damaged", entity: "outbox", message: MESSAGE, lastsMs: INCIDENT_MS });
      for (const liveWorld of gateway.liveWorlds) liveWorld.republishOutputs();
      await committer.flush();
    });
  }

  /** A salvage has an alarm of its own. */
  async restateIfSalvaged(): Promise<void> {
    if (await readFact(this.context.store, SALVAGED_FACT)) await this.restate();
  }

  private async restate(): Promise<void> {
    const { store, committer } = this.context;
    let end = 0;
    await committer.commitFrom(async () => {
      end = await readEnd(store);
      // An alarm that was raised again replaces its `cleared`.
      const events = [...(await readClearings<EventItem>(store)), ...(await readAlarms<EventItem>(store))];
      const latest = new Map(events.map((event) => [subjectOf(event), event]));
      const items = [...latest.values()].map((event): EventItem => ({ ...event, restated: true, isForBroker: true }));
      return { items, writes: [saveFact(SALVAGED_FACT, undefined)] };
    });
    this.restatedEnd = end;
  }
}
