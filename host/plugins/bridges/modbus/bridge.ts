// Polls Modbus TCP devices for readings, and writes outputs to them.

import type { Item } from "../../../runtime/outbox/items.ts";
import { PUBLISH_ITEMS } from "../../../runtime/outbox/limits.ts";
import type { Bridge, BridgeContext } from "../bridge.ts";
import { waitBriefly } from "../shutdown.ts";
import type { ModbusDevicePlan } from "./config.ts";
import { ModbusConnection } from "./connection.ts";
import { ModbusDevice } from "./device.ts";

export function open(plans: ModbusDevicePlan[], context: BridgeContext): Bridge {
  const connections = new Map<string, ModbusConnection>();
  /** By world and entity. */
  const writers = new Map<string, ModbusDevice[]>();
  const devices = plans.map((plan) => {
    const [address, entity] = [JSON.stringify(plan.address), `${plan.world}\n${plan.entity}`];
    if (!connections.has(address)) connections.set(address, new ModbusConnection(plan.address));
    const device = new ModbusDevice(plan, connections.get(address)!, context);
    if (plan.writes.length) writers.set(entity, [...(writers.get(entity) ?? []), device]);
    return device;
  });

  /** It does not wait for the device. Every output is sent again at each start, so none need stay in the outbox. */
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
    start(): void {
      for (const device of devices) device.start();
    },
    async stop(): Promise<void> {
      await waitBriefly(Promise.all(devices.map((device) => device.stop())));
      for (const connection of connections.values()) connection.close();
    },
  };
}
