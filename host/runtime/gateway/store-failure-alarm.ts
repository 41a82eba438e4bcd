// A gateway whose store fails can raise no alarm, and silence looks like all being well. So it says that, past the
// store, to the broker and the webhooks, and says when the store works again.

import type { Clock } from "../../sync/link.ts";
import { type Committer, emptyCommit } from "../committer.ts";
import { RETRY_MS_MAX } from "../limits.ts";
import { type EventItem, siteEvent } from "../outbox/items.ts";
import type { Consumer } from "../outbox/outbox.ts";
import type { Gateway } from "./gateway.ts";

export interface StoreFailureAlarmParts {
  name: string;
  clock: Clock;
  committer: Committer;
  gateway: Gateway;
  consumers: Consumer[];
}

export class StoreFailureAlarm {
  private readonly parts: StoreFailureAlarmParts;
  private event: EventItem | undefined;
  private readonly cancels = new Map<Consumer, () => void>();

  constructor(parts: StoreFailureAlarmParts) {
    this.parts = parts;
  }

  raise(): void {
    const { name, clock, committer, gateway, consumers } = this.parts;
    const message = `No reading is taken and no alarm is raised, as the store fails: ${committer.failure}`;
    this.event = siteEvent(name, "store-fails", "emitted", message, clock.utcMs());
    // A bridge that carries readings keeps them in order, and cannot take an item out of turn.
    for (const consumer of consumers)
      if (consumer.wants.includes("event") && !consumer.wants.includes("readings")) this.tell(consumer, this.event);
    gateway.afterCommit(() => {
      this.stop();
      const event = siteEvent(name, "store-works", "emitted", "The store works again", clock.utcMs());
      gateway.keep({ ...emptyCommit(), items: [event] });
    });
  }

  stop(): void {
    this.event = undefined;
    for (const cancel of this.cancels.values()) cancel();
  }

  private tell(consumer: Consumer, event: EventItem): void {
    consumer.deliver([event]).catch(() => {
      const again = (): void => this.tell(consumer, event);
      if (this.event === event) this.cancels.set(consumer, this.parts.clock.after(RETRY_MS_MAX, again));
    });
  }
}
