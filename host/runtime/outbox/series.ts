// Fields that are no inputs, in the form of readings, for the bridges that keep time series.

import type { Field } from "../../axion/schema.ts";
import { Input } from "../../world/abi.ts";
import type { Names } from "../../world/names.ts";
import { fieldValue } from "../../world/state.ts";
import type { World } from "../../world/world.ts";
import type { AppendedFrame } from "../frames.ts";
import type { Reading, ReadingsItem } from "./items.ts";

/** One reading for each entity, of a world as it is now. */
export class SeriesBuilder {
  readonly item: ReadingsItem;
  private readonly world: World;
  private readonly names: Names;
  private readonly utcMs: number;
  private readonly indexes = new Map<Field, number>();
  private readonly readings = new Map<number, Reading>();

  constructor(type: ReadingsItem["type"], log: string, world: World, names: Names, utcMs: number) {
    this.item = { type, log, fields: [], readings: [] };
    this.world = world;
    this.names = names;
    this.utcMs = utcMs;
  }

  /** An absent value is left out. */
  add(entity: number, field: Field): void {
    const { item, world, indexes, readings } = this;
    const value = fieldValue(world, entity, field);
    if (value === null) return;
    if (!indexes.has(field)) {
      const of = world.schema.entities[world.typeOf(entity)].name;
      indexes.set(field, item.fields.push({ of, name: field.name, kind: field.type.kind, unit: field.unit }) - 1);
    }
    if (!readings.has(entity)) {
      readings.set(entity, [this.names.of(world, world.handleOf(entity)), this.utcMs]);
      item.readings.push(readings.get(entity)!);
    }
    readings.get(entity)!.push(indexes.get(field)!, value);
  }
}

export function derivedItem({ inputs, world, names, log, arrivalOffsetMs }: AppendedFrame): ReadingsItem {
  const entities = new Set<number>();
  for (inputs.rewind(); inputs.next(); ) if (inputs.kind === Input.reading) entities.add(inputs.entity);
  const series = new SeriesBuilder(
    "derived",
    log.device,
    world,
    names,
    world.nowMs + (world.utcOffsetMs ?? arrivalOffsetMs),
  );
  const shown = world.schema.entities.map(({ fields }) =>
    fields.filter(({ role, encrypted }) => (role === "derived" || role === "state") && encrypted === undefined),
  );
  for (const entity of entities) for (const field of shown[world.typeOf(entity)] ?? []) series.add(entity, field);
  return series.item;
}
