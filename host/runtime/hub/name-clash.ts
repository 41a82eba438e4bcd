// Finds two gateways that send under one set of credentials. The second looks like the first after a wipe, so it gets
// a log of its own. But a gateway sends its logs oldest first, so only two can keep going back to an older log.

import { DelayedAlarm } from "../alarms/delayed-alarm.ts";
import type { Context } from "../context.ts";
import type { Plugin } from "../plugin.ts";
import { NAME_CLASH_DELAYS } from "./limits.ts";

const RULE = "name_in_use";

export function nameClashAlarm(context: Context): Plugin {
  /** By sender, the log that grew last. Most have only one, and are left out. */
  const serials = new Map<string, number>();
  const alarms = new Map<string, DelayedAlarm>();
  function alarmOf(log: string): DelayedAlarm {
    if (!alarms.has(log)) alarms.set(log, new DelayedAlarm(context, { rule: RULE, log }, NAME_CLASH_DELAYS));
    return alarms.get(log)!;
  }
  return {
    start(): void {
      // One from the last run is cleared unless its fault shows again.
      for (const { rule, log } of context.alarms.on)
        if (rule === RULE && log !== context.name) alarmOf(log).set(undefined);
    },
    onCommit({ changes }): void {
      for (const { record, frames } of changes) {
        const { device, serial, forkedAt } = record;
        const last = serials.get(device) ?? 1;
        // A fork has an alarm of its own.
        if (serial === last || forkedAt !== null || frames.length === 0) continue;
        serials.set(device, serial);
        if (serial > last) continue;
        alarmOf(device).pulse(
          `Two senders use the credentials of ${device}, so their readings and alarms are mixed under one name. ` +
            'Stop one, or give it its own with "orix device add".',
        );
      }
    },
    stop(): void {
      for (const alarm of alarms.values()) alarm.stop();
    },
  };
}
