// Bounds what waits in the outbox, since a consumer that is gone for good would otherwise fill the disk. Consumers of
// readings skip the oldest. Events and outputs have as much room again, and past that only the latest of each subject
// is kept, so a webhook that comes back still learns how every alarm stands. The logs keep it all.

import {
  dropItems,
  dropSeries,
  readEventBytes,
  readItemsAt,
  readPositionsBefore,
  readRecentStart,
} from "../../store/outbox.ts";
import type { Context } from "../context.ts";
import { isOrdered } from "./consumer.ts";
import { type Item, subjectOf } from "./items.ts";
import { BACKLOG_CHECK_MS, SCAN_ITEMS } from "./limits.ts";
import { DeliveryRule, type Subscription } from "./subscription.ts";

const REMEDY = 'Bring it back, or take it out of the configuration. The logs still have it all, for "orix archive".';

export class BacklogTrimmer {
  private readonly context: Context;
  /** The outbox has no readings before this. */
  private start = 0;
  /** At least what the outbox has before `start`; and what the last thinning left there. */
  private eventBytes = 0;
  private thinnedBytes = 0;
  private isThinning = false;
  private checkedMs = Number.NEGATIVE_INFINITY;

  constructor(context: Context) {
    this.context = context;
  }

  /** `behind` are those that have items waiting. Gives true if their progress is to be saved. */
  async trim(behind: Subscription[]): Promise<boolean> {
    const { store, clock, committer, backlogBytes } = this.context;
    if (!backlogBytes || this.isThinning || behind.length === 0) return false;
    if (clock.steadyMs() < this.checkedMs + BACKLOG_CHECK_MS) return false;
    this.checkedMs = clock.steadyMs();
    const limit = backlogBytes();
    const first = this.start;
    const start = await readRecentStart(store, first, limit);
    if (start === undefined) return false;
    this.eventBytes += await readEventBytes(store, first, start);
    this.start = start;
    // A webhook may be further behind, and must not keep readings that it will never want.
    committer.later(`backlog ${start}`, 0, () => dropSeries(first, start));
    for (const subscription of this.overLimit(behind).filter(({ consumer }) => isOrdered(consumer))) {
      subscription.reader.skipTo(start);
      this.raise(subscription, limit, "the oldest is dropped");
    }
    // What cannot be thinned must not be gone over each second.
    if (this.eventBytes > Math.max(limit, 2 * this.thinnedBytes)) void this.thin(behind, limit);
    return true;
  }

  private overLimit(behind: Subscription[]): Subscription[] {
    return behind.filter(({ reader }) => reader.progress.position < this.start);
  }

  private raise({ consumer: { name } }: Subscription, limit: number, loss: string): void {
    const message = `The backlog of ${name} has passed ${Math.ceil(limit / 2 ** 20)} MiB, so ${loss}. ${REMEDY}`;
    this.context.onNotice({ kind: "failure", cause: "backlog", subject: name, reason: message });
    this.context.alarms.raise({ rule: DeliveryRule.dropped, entity: name, message });
  }

  /** The other consumers go on meanwhile. */
  private async thin(behind: Subscription[], limit: number): Promise<void> {
    this.isThinning = true;
    try {
      this.eventBytes = await readEventBytes(this.context.store, 0, this.start);
      if (this.eventBytes <= limit) return;
      for (const subscription of this.overLimit(behind))
        this.raise(subscription, limit, "of its oldest events only the latest for each entity and rule is kept");
      await this.dropReplaced();
      this.eventBytes = this.thinnedBytes = await readEventBytes(this.context.store, 0, this.start);
    } catch (error) {
      this.context.onNotice({ kind: "failure", cause: "store", subject: "backlog", reason: `${error}` });
    } finally {
      this.isThinning = false;
    }
  }

  private async dropReplaced(): Promise<void> {
    const { store, committer, clock } = this.context;
    const subjects = new Set<string>();
    for (let end = this.start; ; ) {
      const positions = await readPositionsBefore(store, end, SCAN_ITEMS);
      if (positions.length === 0) return;
      const replaced: number[] = [];
      for (const { position, item } of (await readItemsAt<Item>(store, positions)).rows) {
        if (subjects.has(subjectOf(item))) replaced.push(position);
        subjects.add(subjectOf(item));
      }
      if (replaced.length) await committer.commit({ writes: dropItems(replaced) });
      end = positions.at(-1)!;
      await new Promise<void>((resolve) => clock.soon(resolve));
    }
  }
}
