// Every bridge, by its key under `bridges` in orix.yaml, which is also the name of its folder.

import type * as z from "zod";
import { section } from "../../readings/yaml/shapes.ts";
import type { BridgePlan, PlanContext } from "./bridge.ts";

const BRIDGES: Record<string, { shape: z.ZodType; plan(given: never, context: PlanContext): unknown }> = {
  "home-assistant": await import("./home-assistant/config.ts"),
  http: await import("./http/config.ts"),
  influxdb: await import("./influxdb/config.ts"),
  modbus: await import("./modbus/config.ts"),
  senml: await import("./senml/config.ts"),
  sparkplug: await import("./sparkplug/config.ts"),
};

export const bridgesShape = section(
  Object.fromEntries(Object.entries(BRIDGES).map(([name, { shape }]) => [name, shape.optional()])),
);

/** Here the paths of `context` start at the top of the file. */
export function planBridges(sections: Record<string, unknown>, context: PlanContext): BridgePlan[] {
  return Object.entries(sections).map(([name, given]) => ({
    name,
    plan: BRIDGES[name].plan(given as never, {
      ...context,
      fail: (path, message) => context.fail(["bridges", name, ...path], message),
      readTls: (path, tls, url) => context.readTls(["bridges", name, ...path], tls, url),
    }),
  }));
}
