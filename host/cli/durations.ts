// Durations are milliseconds in JSON, and spelled out for people.

import type { Field, Schema, ValueType } from "../axion/schema.ts";
import type { Event } from "../world/answers.ts";
import type { EntityState } from "../world/state.ts";
import { displayValue, type Value } from "../world/values.ts";

function spelled(type: ValueType | undefined, value: Value): Value {
  if (type && "item" in type && Array.isArray(value)) return value.map((item) => spelled(type.item, item));
  return displayValue(type, value);
}

/** For a field whose entity's type is not known. It is left as it is if types differ about it. */
export function spelledField({ entities, globals }: Schema, name: string, value: Value, isGlobal: boolean): Value {
  const fields = (isGlobal ? globals : entities.flatMap(({ fields }) => fields)).filter((each) => each.name === name);
  return fields.every(({ type }) => type.kind === fields[0].type.kind) ? spelled(fields[0]?.type, value) : value;
}

/** Of the entities, and of the world. */
export function spelledState(
  { state, globals }: { state: Record<string, EntityState>; globals: EntityState },
  schema: Schema,
): [Record<string, EntityState>, EntityState] {
  const spell = (values: EntityState, fields: Field[] = []): EntityState =>
    Object.fromEntries(
      Object.entries(values).map(([name, value]) => [
        name,
        spelled(fields.find((field) => field.name === name)?.type, value),
      ]),
    );
  const entities = Object.entries(state).map(([entity, values]) => {
    const count = Object.keys(values).length;
    const type = schema.entities.find(
      ({ fields }) => fields.length === count && fields.every(({ name }) => name in values),
    );
    // An earlier pack of the log may have had other fields.
    return [entity, spell(values, type?.fields ?? schema.entities.flatMap(({ fields }) => fields))];
  });
  return [Object.fromEntries(entities), spell(globals, schema.globals)];
}

export function spelledEvents(events: Event[], { rules }: Schema): Event[] {
  const types = new Map(rules.map(({ name, value }) => [name as string | null, value]));
  return events.map((event) =>
    event.value === undefined ? event : { ...event, value: spelled(types.get(event.rule), event.value) },
  );
}
