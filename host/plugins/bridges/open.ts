// Loads the bridges that are configured, and no others.

import type { OnNotice } from "../../runtime/notice.ts";
import type { Consumer } from "../../runtime/outbox/outbox.ts";
import type { Bridge, BridgePlan, Host, Meter } from "./bridge.ts";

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
  /** These two go into the site's options. */
  all: Bridge[];
  consumers: Consumer[];
  meters: Meter[];
  start(): Promise<void>;
  stop(): Promise<void>;
}

export type BridgesParts = Omit<Host, "notify" | "meter"> & { onNotice: OnNotice };

export async function openBridges(plans: BridgePlan[], { onNotice, ...parts }: BridgesParts): Promise<Bridges> {
  const all: Bridge[] = [];
  const consumers: Consumer[] = [];
  const meters: Meter[] = [];
  for (const { name, plan } of plans) {
    const bridge = (await LOADERS[name]()).open(plan as never, {
      ...parts,
      notify: (kind, subject, reason) => onNotice({ kind, cause: name, subject, reason }),
      meter: (part) => meters[meters.push({ bridge: name, part, problem: null, sent: 0, taken: 0, refused: 0 }) - 1],
    });
    all.push(bridge);
    if (bridge.consumer) consumers.push({ name, ...bridge.consumer });
  }
  return {
    all,
    consumers,
    meters,
    async start(): Promise<void> {
      for (const bridge of all) await bridge.start?.();
    },
    stop: async () => void (await Promise.all(all.map((bridge) => bridge.stop?.()))),
  };
}
