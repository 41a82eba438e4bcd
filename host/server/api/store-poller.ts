// What all the hubs on a store have committed since it was last asked.

import type { Item } from "../../runtime/outbox/items.ts";
import { KEPT_ITEMS } from "../../runtime/outbox/limits.ts";
import { readEnd, readItems } from "../../store/outbox.ts";
import { readFrameCounts, type Store } from "../../store/store.ts";

export interface Committed {
  /** The worlds that have new frames. */
  changed: string[];
  items: Item[];
}

export class StorePoller {
  private readonly store: Store;
  private position = 0;
  private frames = new Map<string, number>();
  private isReading = false;

  constructor(store: Store) {
    this.store = store;
  }

  private async changed(): Promise<string[]> {
    const frames = await readFrameCounts(this.store);
    const former = this.frames;
    this.frames = frames;
    return [...frames.keys()].filter((name) => former.get(name) !== frames.get(name));
  }

  /** Passes over all that has been committed so far. */
  async skip(): Promise<void> {
    this.position = await readEnd(this.store);
    await this.changed();
  }

  /** Undefined while an earlier call is still running. */
  async read(): Promise<Committed | undefined> {
    if (this.isReading) return undefined;
    this.isReading = true;
    try {
      const end = await readEnd(this.store);
      const { rows } = await readItems<Item>(this.store, Math.max(this.position, end - KEPT_ITEMS), end);
      const changed = await this.changed();
      this.position = end;
      return { changed, items: rows.map(({ item }) => item) };
    } finally {
      this.isReading = false;
    }
  }
}
