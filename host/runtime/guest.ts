// What a site does for a part that is not its own, such as a bridge, besides the feed and `Gateway.take`.

import type { Delivery } from "../sync/link.ts";
import type { OutputItem } from "./outbox/items.ts";

/** A source under this is fed from inside the server. It is not subscribed to, so no client of the broker can feed it. */
export const INNER_PREFIX = "$orix/";

export interface Guest {
  /** By exact topic: takes those messages of the site's broker, which then feed no world. */
  ears?: Record<string, (delivery: Delivery) => void>;
  /** The site's broker has been connected to, and may have forgotten what it retained. */
  onBusReady?(): void;
  /** The store fails, so the feed has stopped. These are all the outputs, as they are with no input. */
  failSafe?(outputs: OutputItem[]): void;
}
