// Filters that overlap, such as `zigbee2mqtt/#` and `+/status/#`. A broker may deliver a message once, or once for each
// filter that it matches (MQTT 5, section 3.3.4). One wider filter would avoid that, but take other programs' topics.

import { COPIES_MS, COPY_TOPICS_MAX } from "./limits.ts";
import type { Clock, Delivery } from "./link.ts";
import { hasWildcard, matches } from "./topics.ts";

/** Whether every topic that matches `inner` matches `outer`. */
function covers(outer: string, inner: string): boolean {
  const [a, b] = [outer.split("/"), inner.split("/")];
  if (inner.startsWith("$") && hasWildcard(a[0])) return false;
  for (let i = 0; i < Math.max(a.length, b.length); i++) {
    if (a[i] === "#") return true;
    if (b[i] === undefined || b[i] === "#" || (a[i] !== "+" && a[i] !== b[i])) return false;
  }
  return true;
}

/** Whether some topic matches both. */
function intersects(first: string, second: string): boolean {
  const [a, b] = [first.split("/"), second.split("/")];
  for (let i = 0; i < Math.max(a.length, b.length); i++) {
    if (a[i] === "#" || b[i] === "#") return true;
    if (a[i] === undefined || b[i] === undefined || (a[i] !== b[i] && a[i] !== "+" && b[i] !== "+")) return false;
  }
  return true;
}

/** Leaves out each filter that another covers. */
export function withoutCovered(filters: string[]): string[] {
  const unique = [...new Set(filters)];
  const open = unique.filter(hasWildcard);
  return unique.filter((filter) => !open.some((other) => other !== filter && covers(other, filter)));
}

/** Those that share a topic with another, of filters that `withoutCovered` has given. */
export function overlapping(filters: string[]): string[] {
  const open = filters.filter(hasWildcard);
  return open.filter((filter) => open.some((other) => other !== filter && intersects(other, filter)));
}

interface Original {
  payload: Buffer;
  atMs: number;
  /** One for each copy so far. */
  subscriptionIds: (number | undefined)[];
}

/** Makes a function that tells whether a delivery is a further copy of the last message on its topic. */
export function copyDetector(filters: string[], clock: Clock): (delivery: Delivery) => boolean {
  const shared = overlapping(filters);
  if (shared.length === 0) return () => false;
  const originals = new Map<string, Original>();
  /** Unknown until a message has come twice, or has been followed by another without that. */
  let deliversCopies: boolean | undefined;
  return ({ topic, payload, subscriptionId }) => {
    const copies = shared.filter((filter) => matches(filter, topic)).length;
    if (copies < 2) return false;
    const last = originals.get(topic);
    const atMs = clock.steadyMs();
    if (last && last.subscriptionIds.length < copies && last.payload.equals(payload)) {
      // With no subscription identifiers, only its timing tells a copy from a sensor that repeats a value.
      const isCopy = subscriptionId
        ? !last.subscriptionIds.includes(subscriptionId)
        : deliversCopies !== false && atMs - last.atMs <= COPIES_MS;
      if (isCopy) {
        last.subscriptionIds.push(subscriptionId);
        return true;
      }
    }
    if (last) deliversCopies ||= last.subscriptionIds.length > 1;
    if (originals.size >= COPY_TOPICS_MAX) originals.clear();
    originals.set(topic, { payload: Buffer.from(payload), atMs, subscriptionIds: [subscriptionId] });
    return false;
  };
}
