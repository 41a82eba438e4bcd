// What one transaction holds.

import type { Write } from "../store/driver.ts";
import type { LogChange } from "../store/store.ts";
import type { Item } from "./outbox/items.ts";

export interface Commit {
  changes: LogChange[];
  /** These follow the changes, so they may refer to a new log. */
  writes: Write[];
  /** For the outbox. */
  items: Item[];
  /** Called once all is on disk. */
  after: (() => void)[];
  /** A fencing token: see `Cluster.term`. */
  term?: string;
}

export function emptyCommit(): Commit {
  return { changes: [], writes: [], items: [], after: [] };
}

export function isEmpty({ changes, writes, items, after }: Commit): boolean {
  return changes.length + writes.length + items.length + after.length === 0;
}

export function addTo(commit: Commit, { changes = [], writes = [], items = [], after = [] }: Partial<Commit>): void {
  for (const change of changes) commit.changes.push(change);
  for (const write of writes) commit.writes.push(write);
  for (const item of items) commit.items.push(item);
  for (const call of after) commit.after.push(call);
}
