// Polls Modbus TCP devices for readings, and writes outputs to them.

import { PUBLISH_ITEMS } from "../../../runtime/limits.ts";
import type { Item } from "../../../runtime/outbox/items.ts";
import type { Bridge, Host } from "../bridge.ts";
import { farewell } from "../waiting.ts";
import type { DevicePlan } from "./config.ts";
import { Connection } from "./connection.ts";
import { Device } from "./device.ts";

export function open(plans: DevicePlan[], host: Host): Bridge {
  const connections = new Map<string, Connection>();
  /** By world and entity. */
  const writers = new Map<string, Device[]>();
  const devices = plans.map((plan) => {
    const [address, entity] = [JSON.stringify(plan.address), `${plan.world}\n${plan.entity}`];
    if (!connections.has(address)) connections.set(address, new Connection(plan.address));
    const device = new Device(plan, connections.get(address)!, host);
    if (plan.writes.length) writers.set(entity, [...(writers.get(entity) ?? []), device]);
    return device;
  });

  /** It waits for no device: the site gives every output again at each start, so none need stay in the feed. */
  function setOutputs(items: Item[]): void {
    for (const item of items) {
      if (item.type !== "output") continue;
      for (const device of writers.get(`${item.log}\n${item.entity}`) ?? []) device.setOutput(item.field, item.value);
    }
  }

  return {
    consumer: writers.size
      ? { wants: ["output"], batch: PUBLISH_ITEMS, deliver: async (items) => setOutputs(items) }
      : undefined,
    onFailSafe: setOutputs,
    async start(): Promise<void> {
      for (const device of devices) device.start();
    },
    async stop(): Promise<void> {
      await farewell(Promise.all(devices.map((device) => device.stop())));
      for (const connection of connections.values()) connection.close();
    },
  };
}
