import type { Item } from "./items.ts";

export interface Consumer {
  /** Its position is kept under this name. A new name starts at the present. */
  name: string;
  /** Readings are put in the feed only if a consumer wants them. */
  wants: Item["type"][];
  /** The most items in one delivery. */
  batch: number;
  /** If it rejects, the same items come again after a growing wait. */
  deliver(items: Item[]): Promise<void>;
}

export interface Place {
  consumer: Consumer;
  position: number;
  isBusy: boolean;
  failures: number;
  cancelRetry?: () => void;
}
