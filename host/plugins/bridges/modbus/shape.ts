// The keys of a Modbus device in orix.yaml.

import * as z from "zod";
import { byName, choice, flag, list, parsed, period, section, text } from "../../../readings/yaml/shapes.ts";
import { type ModbusPoint, parseDecimal, TYPES } from "./points.ts";

const upTo = (most: number) =>
  parsed(`a whole number from 0 to ${most}`, (t) => (/^(?:\d+|0x[\da-f]+)$/i.test(t) && +t <= most ? +t : undefined));
const decimal = parsed("a decimal such as 0.1", parseDecimal);
const integer = parsed("a whole number, such as -32768 or 0x8000", (t) =>
  /^(?:-?\d+|0x[\da-f]+)$/i.test(t) ? BigInt(t) : undefined,
);
const order = choice("ABCD", "CDAB", "BADC", "DCBA");
const pointAddress = upTo(65_535).optional();
const number = {
  type: choice(...(Object.keys(TYPES) as ModbusPoint["type"][])).optional(),
  order: order.optional(),
  scale: decimal.optional(),
  offset: decimal.optional(),
  invert: flag.default(false),
};
const input = section({
  coil: pointAddress,
  discrete: pointAddress,
  holding: pointAddress,
  input: pointAddress,
  ...number,
  bit: upTo(63).optional(),
  unit: text.optional(),
  missing: list(integer),
});
const device = section({
  address: parsed("an address such as 192.168.1.20 or 192.168.1.20:502", (given) => {
    const [, host, port = 502] = /^(\[[\da-f:]+\]|[\w.-]+)(?::(\d{1,5}))?$/i.exec(given) ?? [];
    return host && +port > 0 && +port < 65_536 ? { host: host.replace(/[[\]]/g, ""), port: +port } : undefined;
  }),
  unit: upTo(255).default(1),
  world: text.optional(),
  entity: text,
  every: period.default(1000),
  timeout: period.default(2000),
  order: order.default("ABCD"),
  gap: upTo(2000).default(0),
  read: byName(input).default({}),
  write: byName(section({ coil: pointAddress, holding: pointAddress, ...number })).default({}),
  multiple: flag.default(false),
  refresh: period.optional(),
  hold: flag.default(false),
});
export const shape = z.array(device, 'Give a list of devices here, each after a "- ".');

export type ModbusDeviceConfig = z.output<typeof device>;
export type PointConfig = Partial<z.output<typeof input>>;
