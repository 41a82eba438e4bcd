// Links that lose, repeat, delay and reorder messages, and go down.

import { matches } from "../../host/sync/topics.ts";

/** `onPublish` sees every message, whatever becomes of it. Unless it `isLossy`, it fails only while it is `cut`. */
export function newNetwork(time, { onPublish = undefined, isLossy = true } = {}) {
  const { random } = time;
  const [loss, repeat, slow] = [0, 1, 2].map(() => (isLossy ? time.pick([0, 0.05, 0.3]) : 0));
  const listeners = new Set();
  const outages = [];
  let isUp = true;

  function cut(forMs) {
    if (!isUp) return;
    isUp = false;
    outages.push({ fromMs: time.nowMs, toMs: time.nowMs + forMs });
    time.after(forMs, () => {
      isUp = true;
      for (const { life, onReady } of listeners) if (life.isAlive) onReady?.();
    });
  }

  function carry(topic, payload) {
    time.after(time.strikes(slow) ? random.below(20_000) : 5, () => {
      for (const { life, filter, onMessage } of [...listeners]) {
        if (isUp && life.isAlive && matches(filter, topic)) onMessage(topic, Buffer.from(payload));
      }
    });
  }

  /** The link of one life of a process. */
  const linkOf = (life) => ({
    publish(topic, payload) {
      if (!life.isAlive) return false;
      const copy = Buffer.from(payload);
      onPublish?.(topic, copy);
      // A sender does not always know that its link is down.
      if (!isUp) return random.chance(0.5);
      if (!time.strikes(loss)) carry(topic, copy);
      if (time.strikes(repeat)) carry(topic, copy);
      return true;
    },
    subscribe(filter, onMessage, onReady) {
      for (const old of listeners)
        if (!old.life.isAlive || (old.life === life && old.filter === filter)) listeners.delete(old);
      listeners.add({ life, filter, onMessage, onReady });
      time.after(5, () => life.isAlive && onReady?.());
    },
  });
  return { linkOf, cut, outages };
}
