// A link's subscriptions.

import { CONTROL_BYTES_MAX } from "./limits.ts";
import { pieceJoiner } from "./pieces.ts";
import { hasWildcard, matches } from "./topics.ts";

/** Messages other than frames that can be long. A hub joins the pieces of frames itself, as any link may carry them. */
const JOINED_TOPICS = /\/(ask|tell|witness)$/;

export interface Listener {
  onMessage(topic: string, payload: Uint8Array): void;
  onReady?(): void;
}

export class Listeners {
  /** By filter. */
  readonly all = new Map<string, Listener>();
  private readonly open = new Set<string>();
  private readonly join = pieceJoiner(() => 2 * CONTROL_BYTES_MAX);

  add(filter: string, listener: Listener): void {
    this.all.set(filter, listener);
    if (hasWildcard(filter)) this.open.add(filter);
  }

  /** False if nobody listens to the topic. */
  deliver(topic: string, payload: Uint8Array): boolean {
    const listener = this.all.get(topic) ?? this.all.get([...this.open].find((filter) => matches(filter, topic)) ?? "");
    if (!listener) return false;
    const message = JOINED_TOPICS.test(topic) ? this.joined(topic, payload) : payload;
    // The payload may be a view of a far larger read, which a queue would keep alive.
    if (message) listener.onMessage(topic, Buffer.from(message));
    return true;
  }

  private joined(topic: string, payload: Uint8Array): Uint8Array | undefined {
    try {
      return this.join(topic, payload);
    } catch {
      // The listener refuses it, and counts that.
      return payload;
    }
  }
}
