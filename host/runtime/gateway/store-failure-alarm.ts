// A gateway whose store fails can raise no alarm, and silence looks like all being well. So it says that, past the
// store, to the broker and the webhooks, and says when the store works again.

import type { Context } from "../context.ts";
import { RETRY_MS_MAX } from "../limits.ts";
import type { Consumer } from "../outbox/consumer.ts";
import { type EventItem, siteEvent } from "../outbox/items.ts";
import type { Plugin } from "../plugin.ts";

export class StoreFailureAlarm implements Plugin {
  private readonly context: Context;
  private readonly consumers: () => Consumer[];
  private event: EventItem | undefined;
  private readonly cancels = new Map<Consumer, () => void>();

  constructor(context: Context, consumers: () => Consumer[]) {
    this.consumers = consumers;
    this.context = context;
  }

  onFailSafe(): void {
    const { name, clock, committer, worlds } = this.context;
    if (worlds.length === 0) return;
    const message = `No reading is taken and no alarm is raised, as the store fails: ${committer.failure}`;
    this.event = siteEvent(name, "store-fails", "emitted", message, clock.utcMs());
    // A bridge that carries readings keeps them in order, and cannot take an item out of turn.
    for (const consumer of this.consumers())
      if (consumer.wants.includes("event") && !consumer.wants.includes("readings")) this.tell(consumer, this.event);
    committer.afterCommit(() => {
      this.stop();
      const event = siteEvent(name, "store-works", "emitted", "The store works again", clock.utcMs());
      committer.add({ items: [event] });
    });
  }

  stop(): void {
    this.event = undefined;
    for (const cancel of this.cancels.values()) cancel();
  }

  private tell(consumer: Consumer, event: EventItem): void {
    consumer.deliver([event]).catch(() => {
      const again = (): void => this.tell(consumer, event);
      if (this.event === event) this.cancels.set(consumer, this.context.clock.after(RETRY_MS_MAX, again));
    });
  }
}
