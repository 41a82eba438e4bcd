// Waits that several bridges need.

import { emptyCommit } from "../../runtime/committer.ts";
import type { Write } from "../../store/driver.ts";
import type { Host } from "./bridge.ts";
import { FAREWELL_MS_MAX } from "./limits.ts";

/** Resolves once these are on disk, with all that the worlds have taken so far. */
export function commit(host: Host, writes: Write[]): Promise<void> {
  return new Promise((resolve) => host.site().gateway.keep({ ...emptyCommit(), writes, after: [resolve] }));
}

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
