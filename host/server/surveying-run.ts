// One run of the process that surveying.ts starts. It only reads: a writer of low priority would hold SQLite's lock
// against the server for as long as it was kept waiting.

import { OrixError } from "../base/errors.ts";
import { SURVEY_RUN_BYTES } from "../history/limits.ts";
import { logsBehind, missingStretches } from "../history/projections/summaries.ts";
import type { Write } from "../store/driver.ts";
import { openStore, type StoreLocation } from "../store/open.ts";
import type { LogId } from "../store/store.ts";

export interface Order {
  location: StoreLocation;
  /** By default, all that are behind. */
  logs: LogId[] | undefined;
}

export interface Made {
  stretches: Write[];
  failures: [device: string, reason: string][];
  /** For the next run. */
  left: LogId[];
}

export async function survey({ location, logs }: Order): Promise<Made> {
  const store = await openStore(location);
  try {
    const made: Made = { stretches: [], failures: [], left: [] };
    const waiting = logs ?? (await logsBehind(store));
    let bytes = 0;
    for (const [i, log] of waiting.entries()) {
      try {
        for await (const stretch of missingStretches(store, log)) {
          made.stretches.push(stretch);
          for (const row of stretch.rows) bytes += (row.at(-1) as Uint8Array).length;
          if (bytes >= SURVEY_RUN_BYTES) return { ...made, left: waiting.slice(i) };
        }
      } catch (error) {
        if (!(error instanceof OrixError)) throw error;
        made.failures.push([log.device, error.message]);
      }
    }
    return made;
  } finally {
    await store.close();
  }
}
