// Checks each device against its world's pack, and gives the world a source and a listed entity for it.

import { type EntityType, type Field, inputFields } from "../../../axion/schema.ts";
import { suggest } from "../../../axion/syntax/place.ts";
import { OrixError } from "../../../base/errors.ts";
import { compileSource, type Source } from "../../../readings/payloads/source.ts";
import type { WorldPlan } from "../../../runtime/plan.ts";
import { INNER_PREFIX } from "../../../runtime/plan.ts";
import { encodeName } from "../../../world/names.ts";
import type { PlanContext, SectionPath } from "../bridge.ts";
import { worldNamed } from "../config-checks.ts";
import { isBit, type ModbusPoint, TABLES, TYPES } from "./points.ts";
import type { ModbusDeviceConfig, PointConfig } from "./shape.ts";

export { shape } from "./shape.ts";

type Fail = PlanContext["fail"];

export interface ModbusDevicePlan extends Omit<ModbusDeviceConfig, "world" | "read" | "write"> {
  world: string;
  /** The topic of the source that its polls go to. In a payload, each point's key is "r" and its index in `reads`. */
  topic: string;
  reads: ModbusPoint[];
  writes: ModbusPoint[];
}

const NUMBERS = ["bool", "int32", "int64", "fixed", "duration", "enum"];

function withErrorPath<Result>(path: SectionPath, fail: Fail, job: () => Result): Result {
  try {
    return job();
  } catch (error) {
    if (error instanceof OrixError) fail(path, error.message);
    throw error;
  }
}

function pointOf(
  field: Field,
  given: PointConfig,
  deviceOrder: ModbusPoint["order"],
  fail: (message: string) => never,
): ModbusPoint {
  const tables = TABLES.filter((table) => given[table] !== undefined);
  const [table] = tables;
  const { kind } = field.type;
  const { bit, scale, offset, missing = [], invert = false, order = deviceOrder } = given;
  if (tables.length !== 1)
    fail(`Give one address, as one of: ${(field.role === "input" ? TABLES : ["coil", "holding"]).join(", ")}.`);
  if (!NUMBERS.includes(kind)) fail(`Modbus carries numbers and bools, and this field is of type ${kind}. Remove it.`);
  if (isBit(table) && (given.type || scale || offset || bit !== undefined || missing.length))
    fail("This is one bit, so it has no type, bit, scale, offset or missing values. Remove them.");
  if ((invert || (table === "coil" && field.role === "output")) && kind !== "bool")
    fail("Only a bool can be inverted, or written to a coil.");
  if (!isBit(table) && !given.type && bit === undefined && kind !== "bool" && kind !== "enum")
    fail('Give its "type", such as int16 or uint16: with the wrong one, -1 would be 65535.');
  const type = given.type ?? "uint16";
  const size = TYPES[type];
  if (given[table]! + size > 65_536) fail("It ends past the last address, 65535.");
  if (type.startsWith("float") && (bit !== undefined || missing.length))
    fail('"bit" and "missing" are for integers. A float that is not a number counts as missing.');
  if (bit !== undefined && (bit >= 16 * size || scale || offset))
    fail(`Give a bit from 0 to ${16 * size - 1}, with no scale or offset.`);
  if (scale?.digits === 0n) fail("A scale of 0 would make every value the same. Give another.");
  return {
    field: field.name,
    table,
    address: given[table]!,
    size,
    type,
    order,
    bit,
    invert,
    scale: scale ?? { digits: 1n, places: 0 },
    offset: offset ?? { digits: 0n, places: 0 },
    // Manuals write a signed register's 0x8000 as often as its -32768.
    missing: missing.map((raw) => BigInt[type[0] === "u" ? "asUintN" : "asIntN"](16 * size, raw)),
    members: field.type.kind === "enum" ? field.type.members : undefined,
  };
}

function pointsOf(type: EntityType, given: ModbusDeviceConfig, key: "read" | "write", fail: Fail): ModbusPoint[] {
  const role = key === "read" ? "input" : "output";
  const fields = type.fields.filter((field) => field.role === role);
  const names = fields.map(({ name }) => name);
  return Object.entries(given[key]).map(([name, point]) => {
    const field =
      fields[names.indexOf(name)] ??
      fail(
        [key, name],
        `${type.name} has no such @${role}. ${suggest(name, names, `It has: ${names.join(", ") || "none"}.`)}`,
      );
    return pointOf(field, point, given.order, (message) => fail([key, name], message));
  });
}

/** The entity is listed, so that it exists and alarms even if the device never answers. */
function addEntity(world: WorldPlan, { entity: name, read, write }: ModbusDeviceConfig, fail: Fail): EntityType {
  const types = world.bundle.schema.entities;
  const listed = world.entities.find((each) => each.name === name);
  if (listed?.isRetired) fail(["entity"], "This entity is retired. Remove the device.");
  if (listed) return types[listed.type];
  const names = Object.keys({ ...read, ...write });
  const matchCounts = types.map(({ fields }) => fields.filter((field) => names.includes(field.name)).length);
  const best = types.filter((_, index) => matchCounts[index] === Math.max(...matchCounts));
  if (best.length > 1)
    fail(
      ["entity"],
      `It could be a ${best.map((type) => type.name).join(" or a ")}. List it under the world's "entities".`,
    );
  if (!withErrorPath(["entity"], fail, () => encodeName(best[0], name)) || /\p{Cc}/u.test(name))
    fail(["entity"], `It needs a printable name, and a @key in ${best[0].name} to hold it.`);
  world.entities.push({ name, type: types.indexOf(best[0]), set: {}, outputs: {}, isRetired: false });
  return best[0];
}

function sourceOf(type: EntityType, { entity: name, read }: ModbusDeviceConfig, topic: string): Source {
  const unmapped = inputFields(type).map((field) => [field.name, ""]);
  const mapped = Object.entries(read).map(([field, { invert, unit }], index) => [
    field,
    { from: `r${index}`, invert, unit },
  ]);
  return { topic, name, entity: type.name, map: Object.fromEntries([["time", ""], ...unmapped, ...mapped]) };
}

function planDevice(given: ModbusDeviceConfig, index: number, context: PlanContext): ModbusDevicePlan {
  const { worlds } = context;
  const fail = (path: SectionPath, message: string): never => context.fail([index, ...path], message);
  if (!given.world && worlds.length !== 1) fail([], 'Give the "world" that its entity is in.');
  if (Object.keys({ ...given.read, ...given.write }).length === 0) fail([], 'Give fields to "read" or to "write".');
  const world = given.world ? worldNamed(given.world, [index, "world"], context) : worlds[0];
  const topic = `${INNER_PREFIX}modbus/${index}`;
  const type = addEntity(world, given, fail);
  const [reads, writes] = [pointsOf(type, given, "read", fail), pointsOf(type, given, "write", fail)];
  if (reads.length) {
    const source = sourceOf(type, given, topic);
    withErrorPath(["read"], fail, () => compileSource(world.bundle.schema, source));
    world.sources.push(source);
  }
  const { read: _, write: __, ...rest } = given;
  return { ...rest, world: world.name, topic, reads, writes };
}

export function plan(devices: ModbusDeviceConfig[], context: PlanContext): ModbusDevicePlan[] {
  const plans = devices.map((given, index) => planDevice(given, index, context));
  const written = new Set<string>();
  for (const [index, { address, unit, writes }] of plans.entries()) {
    for (const point of writes) {
      for (let at = point.address; at < point.address + point.size; at++) {
        const key = `${address.host} ${address.port} ${unit} ${point.table} ${at}`;
        if (written.has(key)) context.fail([index, "write", point.field], "Another output writes here. Move one.");
        written.add(key);
      }
    }
  }
  return plans;
}
