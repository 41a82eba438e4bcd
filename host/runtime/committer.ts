// What one transaction holds, and the one door through which a site's transactions go.

import type { Write } from "../store/driver.ts";
import { signal } from "../store/signals.ts";
import type { LogChange, Store } from "../store/store.ts";
import type { Clock } from "../sync/link.ts";
import type { Item } from "./outbox/items.ts";

export interface Commit {
  changes: LogChange[];
  /** These follow the changes, so they may refer to a new log. */
  writes: Write[];
  /** For the feed. */
  items: Item[];
  /** Called once all is on disk. */
  after: (() => void)[];
  /** See `Peers.term`. */
  term?: string;
}

export function emptyCommit(): Commit {
  return { changes: [], writes: [], items: [], after: [] };
}

export function isEmpty({ changes, writes, items, after }: Commit): boolean {
  return changes.length + writes.length + items.length + after.length === 0;
}

export function addTo(commit: Commit, more: Commit): void {
  for (const change of more.changes) commit.changes.push(change);
  for (const write of more.writes) commit.writes.push(write);
  for (const item of more.items) commit.items.push(item);
  for (const call of more.after) commit.after.push(call);
}

/** Adds writes that depend on the order of commits. Its `done` is called only if this attempt succeeds. */
export type Finisher = (commit: Commit) => { writes: Write[]; done(): void };

export class Committer {
  readonly finishers: Finisher[] = [];
  commits = 0;
  /** Why the last commit failed, until one succeeds. */
  failure: string | undefined;
  private readonly store: Store;
  private readonly clock: Clock;
  private turn: Promise<unknown> = Promise.resolve();
  private readonly deferred = new Map<string, () => Write[]>();
  private timer: { dueMs: number; cancel(): void } | undefined;

  constructor(store: Store, clock: Clock) {
    this.store = store;
    this.clock = clock;
  }

  /** Commits take turns. One that fails may be tried again, and is then made once, whatever became of the first try. */
  commit(commit: Commit): Promise<void> {
    const attempt = this.turn.then(() => this.attempt(commit));
    this.turn = attempt.catch(() => {});
    return attempt;
  }

  private async attempt(commit: Commit): Promise<void> {
    const deferred = [...this.deferred];
    this.deferred.clear();
    this.timer?.cancel();
    this.timer = undefined;
    const finished = this.finishers.map((finish) => finish(commit));
    const writes = commit.writes.concat(...finished.map((each) => each.writes), ...deferred.map(([, make]) => make()));
    try {
      // A hub that has lost its shards unawares must not even answer: it may know of too few frames.
      const isFenced = commit.term !== undefined && commit.after.length > 0;
      if (isFenced || commit.changes.length + writes.length > 0) {
        await this.store.commit(commit.changes, writes, { key: commit, term: commit.term });
        this.commits++;
        this.failure = undefined;
      }
    } catch (error) {
      for (const [key, make] of deferred) if (!this.deferred.has(key)) this.deferred.set(key, make);
      this.failure = (error as Error).message;
      throw error;
    }
    for (const { done } of finished) done();
    for (const call of commit.after) call();
  }

  /** Finds out whether a store that failed works again, even if nothing waits to be written. */
  async probe(): Promise<void> {
    if (this.failure) await this.commit({ ...emptyCommit(), writes: [signal("probe")] }).catch(() => {});
  }

  /** For what is harmless to lose: it rides with the next commit, or gets its own after `delayMs`. A key's last counts. */
  later(key: string, delayMs: number, make: () => Write[]): void {
    this.deferred.set(key, make);
    const dueMs = this.clock.steadyMs() + delayMs;
    if (this.timer && this.timer.dueMs <= dueMs) return;
    this.timer?.cancel();
    // After a failure the writes wait for the next commit, whose owner reports it.
    this.timer = { dueMs, cancel: this.clock.after(delayMs, () => void this.commit(emptyCommit()).catch(() => {})) };
  }
}
