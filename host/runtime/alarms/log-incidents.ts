// Alarms for what a log shows may have hidden a real incident. Only the site that runs a world or hears a device raises
// them, as its hub gets that site's alarms.

import { isForwarded } from "../../sync/credentials.ts";
import type { Context } from "../context.ts";
import type { Plugin } from "../plugin.ts";
import { INCIDENT_MS } from "./site-alarms.ts";

export function logIncidents({ alarms }: Context): Plugin {
  return {
    onFrame({ frame, events, log: { device: log } }, commit): void {
      const raise = (rule: string, message: string): void => {
        if (!isForwarded(log)) commit.after.push(() => alarms.raise({ rule, log, message, lastsMs: INCIDENT_MS }));
      };
      if (frame.kind === "base" && frame.lostReadings + frame.lostEvents > 0) {
        const lost = `${frame.lostReadings} readings and ${frame.lostEvents} events, which may include alarms`;
        raise("log_gap", `Its flash was full, so it dropped ${lost}. Check its link, or give it more flash.`);
      }
      const cutShort = events.find(({ kind }) => kind === "out-of-gas");
      if (!cutShort) return;
      const what = cutShort.rule ?? "Its timers or messages";
      raise("out_of_gas", `${what} ran out of gas at ${cutShort.time}, and left work undone. Correct the pack.`);
    },
  };
}
