// Waits that several bridges need.

import { FAREWELL_MS_MAX } from "./limits.ts";

/** Waits for a stopping bridge's last words, but not for a peer that is gone. */
export function farewell(words: Promise<unknown>): Promise<void> {
  return new Promise((resolve) => {
    const end = (): void => {
      clearTimeout(timer);
      resolve();
    };
    const timer = setTimeout(end, FAREWELL_MS_MAX);
    words.then(end, end);
  });
}
