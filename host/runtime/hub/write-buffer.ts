// What a hub has taken and not yet committed. Several senders' messages may be handled at once, and any of them may
// need the store to be up to date. Once one commit has failed, so do all after it, or a log could get a hole.

import { addTo, type Commit, emptyCommit, isEmpty } from "../commit.ts";
import type { Committer } from "../committer.ts";
import type { Item } from "../outbox/items.ts";

export class WriteBuffer {
  commit = emptyCommit();
  /** See `Cluster.term`. */
  term: string | undefined;
  private readonly committer: Committer;
  /** Those that have frames in `commit`. */
  private senders = new Set<string>();
  private readonly underWay = new Set<{ items: Item[]; senders: Set<string> }>();
  private last: Promise<void> = Promise.resolve();

  constructor(committer: Committer) {
    this.committer = committer;
  }

  get isEmpty(): boolean {
    return isEmpty(this.commit);
  }

  /** Those that the store may not have yet, in order. */
  get pendingItems(): Item[] {
    return [...this.underWay, this.commit].flatMap(({ items }) => items);
  }

  add(more: Partial<Commit>, sender?: string): void {
    addTo(this.commit, more);
    if (sender !== undefined) this.senders.add(sender);
  }

  flush(): Promise<void> {
    const { commit, senders, term } = this;
    const part = { items: commit.items, senders };
    this.commit = emptyCommit();
    this.senders = new Set();
    this.underWay.add(part);
    this.last = this.last.then(async () => {
      await this.committer.commit({ ...commit, term });
      this.underWay.delete(part);
    });
    return this.last;
  }

  /** Resolves when the store has all of this sender's frames. Most often it has, and a take-over needs no commit for each. */
  async flushFor(sender: string): Promise<void> {
    if (this.senders.has(sender)) await this.flush();
    else for (const { senders } of this.underWay) if (senders.has(sender)) return this.last;
  }

  /** After a failure, once no message is being handled. */
  reset(): void {
    this.commit = emptyCommit();
    this.senders.clear();
    this.underWay.clear();
    this.last = Promise.resolve();
  }
}
