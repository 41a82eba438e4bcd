import { type EntityType, inputFields, type Schema } from "../axion/schema.ts";
import { OrixError, UsageError } from "../base/errors.ts";
import { fold } from "./headings.ts";
import { quote } from "./report.ts";

export const keyName = (type: EntityType): string => type.fields.find(({ role }) => role === "key")?.name ?? "entity";

/** The entity types that the options leave open. */
export function candidateTypes(schema: Schema, { entity, map = {} }: { entity?: string; map?: object }): EntityType[] {
  let types = schema.entities.filter((type) => inputFields(type).length > 0);
  if (types.length === 0) throw new OrixError("The pack has no @input field, so there is nothing to feed.");
  if (entity !== undefined) {
    const names = types.map(({ name }) => name).join(", ");
    types = types.filter(({ name }) => fold(name) === fold(entity));
    if (types.length === 0)
      throw new UsageError(`The pack has no entity ${quote(entity)} with inputs. It has: ${names}.`);
  }
  const mappable = (type: EntityType): string[] => [
    "time",
    keyName(type),
    ...inputFields(type).map(({ name }) => name),
  ];
  for (const field of Object.keys(map)) {
    const names = [...new Set(types.flatMap(mappable))].join(", ");
    types = types.filter((type) => mappable(type).some((name) => name.toLowerCase() === field.toLowerCase()));
    if (types.length === 0) throw new UsageError(`There is no field ${quote(field)} to map. There are: ${names}.`);
  }
  return types;
}

export function mapped<T>(map: Record<string, T> | undefined, field: string): T | undefined {
  return Object.entries(map ?? {}).find(([name]) => name.toLowerCase() === field.toLowerCase())?.[1];
}
