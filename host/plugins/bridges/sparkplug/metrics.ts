// The metrics of an entity type.

import { fieldValue } from "../../../world/state.ts";
import type { Value } from "../../../world/values.ts";
import type { World } from "../../../world/world.ts";
import { alarmsOf, exposedFields, type TrackedEntity } from "../entity-tracker.ts";
import { DataType, dataTypeOf, type Scalar } from "./payload.ts";

/** These names have a space, so they cannot collide with a field's. */
export const ALARMS = "Active Alarms/";
export const EVENT = "Last Event";

export interface MetricLayout {
  name: string;
  datatype: number;
  unit?: string;
  /** Each of its values comes through the outbox, besides what scans of the world find. */
  isInOutbox: boolean;
  /** Absent for a metric whose values come only from the outbox. */
  read?(world: World, slot: number): Scalar;
}

export function scalarOf(value: Value): Scalar {
  return typeof value === "object" && value !== null ? JSON.stringify(value) : value;
}

export const metricName = (field: string): string => field.replaceAll(".", "/");

export function metricsOf({ schema, type }: TrackedEntity): MetricLayout[] {
  return [
    ...exposedFields(type).map((field) => ({
      name: metricName(field.name),
      datatype: dataTypeOf(field.type.kind),
      isInOutbox: field.role === "input",
      unit: field.type.kind === "duration" ? "ms" : field.unit,
      read: (world: World, slot: number) => scalarOf(fieldValue(world, slot, field)),
    })),
    ...alarmsOf(schema, schema.entities.indexOf(type)).map(({ rule, column }) => ({
      name: ALARMS + rule,
      datatype: DataType.boolean,
      isInOutbox: true,
      read: (world: World, slot: number) => world.get(slot, column) === 1n,
    })),
    { name: EVENT, datatype: DataType.string, isInOutbox: true },
  ];
}
