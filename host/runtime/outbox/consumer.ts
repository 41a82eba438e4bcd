import type { Item } from "./items.ts";

/** What the outbox delivers to: the broker, a webhook or a bridge. */
export interface Consumer {
  /** Its progress is kept under this name. A new name starts at the present. */
  name: string;
  /** Readings are put in the outbox only if a consumer wants them. */
  wants: Item["type"][];
  /** The most new items in one delivery. */
  batch: number;
  /**
   * If it rejects, the same items come again after a growing wait, and all later ones wait too. It calls `refuse` for an
   * item that is itself at fault: that one is retried apart from the rest.
   */
  deliver(items: Item[], refuse: (item: Item, reason: string) => void): Promise<void>;
}

/** One that takes readings keeps time series, so it gets every item in the order of commits. */
export function isOrdered({ wants }: Consumer): boolean {
  return wants.includes("readings");
}
