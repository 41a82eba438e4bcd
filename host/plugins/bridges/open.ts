// Loads the bridges that are configured, and no others.

import type { Plugin } from "../../runtime/plugin.ts";
import type { Bridge, BridgePlan, Host } from "./bridge.ts";
import { BRIDGE_RULE, Meter } from "./health.ts";

/** Each path is spelt out, since the command is one script, made of what its imports name. */
const LOADERS: Record<string, () => Promise<{ open(plan: never, host: Host): Bridge }>> = {
  "home-assistant": () => import("./home-assistant/bridge.ts"),
  http: () => import("./http/bridge.ts"),
  influxdb: () => import("./influxdb/bridge.ts"),
  modbus: () => import("./modbus/bridge.ts"),
  senml: () => import("./senml/bridge.ts"),
  sparkplug: () => import("./sparkplug/bridge.ts"),
};

export interface Bridges {
  plugins: Plugin[];
  meters: Meter[];
}

export async function openBridges(plans: BridgePlan[], host: Omit<Host, "notify" | "meter">): Promise<Bridges> {
  const { plugins, meters }: Bridges = { plugins: [], meters: [] };
  for (const { name, plan } of plans) {
    const bridge = (await LOADERS[name]()).open(plan as never, {
      ...host,
      notify: (kind, subject, reason) => host.onNotice({ kind, cause: name, subject, reason }),
      meter: (part, world) => meters[meters.push(new Meter(host, name, part, world)) - 1],
    });
    plugins.push(Object.assign(bridge, { consumer: bridge.consumer && { name, ...bridge.consumer } }));
  }
  plugins.push({
    start: () =>
      host.alarms.clearWhere(({ rule, entity }) => rule === BRIDGE_RULE && !meters.some(({ name }) => name === entity)),
    stop(): void {
      for (const meter of meters) meter.stop();
    },
  });
  return { plugins, meters };
}
