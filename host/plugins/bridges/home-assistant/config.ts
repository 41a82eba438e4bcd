import * as z from "zod";
import { section, text, whole } from "../../../readings/yaml/shapes.ts";
import type { PlanContext } from "../bridge.ts";
import { exposedWorlds } from "../config-checks.ts";
import { DISCOVERED_DEFAULT } from "../limits.ts";

export const shape = section({
  prefix: text.default("homeassistant"),
  birth: text.default("homeassistant/status"),
  worlds: z.array(text, "Give a list of worlds.").optional(),
  limit: whole(1_000_000).default(DISCOVERED_DEFAULT),
});

export type HomeAssistantPlan = Required<z.output<typeof shape>>;

export function plan(given: z.output<typeof shape>, context: PlanContext): HomeAssistantPlan {
  const { config, fail } = context;
  if (!config.state) fail([], 'Home Assistant reads the published state, and "state" is off. Give it a period.');
  for (const key of ["prefix", "birth"] as const) {
    if (/^\$|^orix(?:\/|$)|[+#\p{Cc}]|\/$/u.test(given[key]))
      fail([key], 'Give the topic that Home Assistant has, with no wildcard and no "/" at its end.');
  }
  return { ...given, worlds: exposedWorlds(given.worlds, context) };
}
