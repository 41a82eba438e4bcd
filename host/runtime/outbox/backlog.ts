// Bounds what waits in the feed, since a consumer that is gone for good would otherwise fill the disk. Consumers of
// readings are moved on. Events and outputs have as much room again, and past that only the latest of each is kept,
// so a webhook that comes back still learns how every alarm stands. The logs keep it all.

import { dropItems, dropSeries, readEventBytes, readItemsBefore, readRecentStart } from "../../store/outbox.ts";
import type { Context } from "../context.ts";
import { BACKLOG_CHECK_MS, FEED_SCAN_ITEMS } from "../limits.ts";
import type { Place } from "./consumer.ts";
import type { Item } from "./items.ts";

const REMEDY = 'Bring it back, or take it out of the configuration. The logs still have it all, for "orix archive".';

/** The same for two items of which the later replaces the earlier. */
function subjectOf(item: Item): string {
  if (item.type === "output") return JSON.stringify([item.type, item.log, item.entity, item.field]);
  if (item.type !== "event") return item.type;
  return JSON.stringify([item.kind === "cleared" ? "raised" : item.kind, item.log, item.entity, item.rule]);
}

export class Backlog {
  private readonly context: Context;
  /** The feed has no readings before this. */
  private start = 0;
  /** At least what the feed has before `start`; and what the last thinning left there. */
  private eventBytes = 0;
  private thinnedBytes = 0;
  private isThinning = false;
  private checkedMs = Number.NEGATIVE_INFINITY;

  constructor(context: Context) {
    this.context = context;
  }

  /** Gives true if positions are to be saved. A consumer that is not busy has nothing waiting. */
  async trim(places: Place[]): Promise<boolean> {
    const { store, clock, committer, backlogBytes } = this.context;
    if (!backlogBytes || this.isThinning || !places.some(({ isBusy }) => isBusy)) return false;
    if (clock.steadyMs() < this.checkedMs + BACKLOG_CHECK_MS) return false;
    this.checkedMs = clock.steadyMs();
    const limit = backlogBytes();
    const first = this.start;
    const start = await readRecentStart(store, first, limit);
    if (start === undefined) return false;
    this.eventBytes += await readEventBytes(store, first, start);
    this.start = start;
    // A webhook may be further behind, and must not keep readings that it will never want.
    committer.later(`backlog ${start}`, 0, () => [dropSeries(first, start)]);
    for (const place of places.filter(({ position }) => position < start)) {
      if (!place.consumer.wants.includes("readings")) continue;
      place.position = start;
      this.tell(place, limit, "the oldest is dropped");
    }
    // What cannot be thinned must not be gone over each second.
    if (this.eventBytes > Math.max(limit, 2 * this.thinnedBytes)) void this.thin(places, limit);
    return true;
  }

  private tell({ consumer }: Place, limit: number, loss: string): void {
    const reason = `its backlog has passed ${Math.ceil(limit / 2 ** 20)} MiB, so ${loss}. ${REMEDY}`;
    this.context.onNotice({ kind: "failure", cause: "backlog", subject: consumer.name, reason });
  }

  /** The other consumers go on meanwhile. */
  private async thin(places: Place[], limit: number): Promise<void> {
    this.isThinning = true;
    try {
      this.eventBytes = await readEventBytes(this.context.store, 0, this.start);
      if (this.eventBytes <= limit) return;
      for (const place of places.filter(({ position }) => position < this.start))
        this.tell(place, limit, "of its oldest events only the latest for each entity and rule is kept");
      this.eventBytes = this.thinnedBytes = await this.dropReplaced();
    } catch (error) {
      this.context.onNotice({ kind: "failure", cause: "store", subject: "backlog", reason: `${error}` });
    } finally {
      this.isThinning = false;
    }
  }

  /** Gives the bytes that are left before `start`. */
  private async dropReplaced(): Promise<number> {
    const { store, committer, clock } = this.context;
    const subjects = new Set<string>();
    let bytes = 0;
    for (let end = this.start; ; ) {
      const rows = await readItemsBefore(store, end, FEED_SCAN_ITEMS);
      if (rows.length === 0) return bytes;
      const replaced: number[] = [];
      for (const { position, item } of rows) {
        const subject = subjectOf(JSON.parse(item));
        if (subjects.has(subject)) replaced.push(position);
        else bytes += item.length;
        subjects.add(subject);
        end = position;
      }
      if (replaced.length) await committer.commit({ writes: [dropItems(replaced)] });
      await new Promise<void>((resolve) => clock.soon(resolve));
    }
  }
}
