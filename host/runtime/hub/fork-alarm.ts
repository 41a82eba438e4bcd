// A fork is an event. Someone must look into it, so it raises an alarm too.

import { INCIDENT_MS } from "../alarms/site-alarms.ts";
import type { Context } from "../context.ts";
import type { Plugin } from "../plugin.ts";

export function forkAlarm({ alarms }: Context): Plugin {
  return {
    onCommit({ items }): void {
      for (const item of items) {
        if (item.type !== "event" || item.origin !== "site" || item.rule !== "fork") continue;
        const message = `${item.log} has sent two histories, and both are kept. Look for a copy that runs under its key.`;
        alarms.raise({ rule: "forked", log: item.log, message, lastsMs: INCIDENT_MS });
      }
    },
  };
}
