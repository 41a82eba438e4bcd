import type { Context } from "../runtime/context.ts";
import type { Plugin } from "../runtime/plugin.ts";
import type { PreparedConfig } from "./config/prepare.ts";

const RULE = "pack_refused";

/**
 * Keeps an alarm on for each pack whose source is refused, and whose stored bundle goes on: see config/packs.ts.
 * Clears those of serial lines that are no longer configured, since their plugin may not be loaded.
 */
export function configurationAlarms({ alarms, name }: Context, { config, refusals }: PreparedConfig): Plugin {
  return {
    start(): void {
      alarms.clearWhere(
        (alarm) =>
          alarm.rule === RULE &&
          !refusals.some(({ log = name, entity = log }) => log === alarm.log && entity === alarm.entity),
      );
      alarms.clearWhere(
        ({ rule, entity }) => rule === "serial_lost" && !config.serial.some(({ device }) => device === entity),
      );
      for (const refusal of refusals) alarms.raise({ rule: RULE, ...refusal });
    },
  };
}
