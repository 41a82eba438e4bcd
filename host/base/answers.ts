// Builders for the schemas of the API's answers. Each schema is in the answers.ts of the layer that produces the answer,
// and gives both its TypeScript type and its OpenAPI description. Take the types with `import type`: zod is slow to load.

import * as z from "zod";

/** The schemas that the OpenAPI description defines once and refers to by name. */
export const NAMED: Record<string, z.ZodType> = {};

export function named<Schema extends z.ZodType>(id: string, schema: Schema): Schema {
  NAMED[id] = schema;
  return schema;
}

export const [text, number, flag] = [z.string(), z.number(), z.boolean()];
export const ms = number.describe("Milliseconds since 1970");
export const time = text.describe('ISO 8601 UTC; or "earliest/latest", if the device never learned the time');
export const pair = z.tuple([number, number]);
export const done = z.object({ ok: z.literal(true) });
export const counts = <Name extends string>(...names: Name[]): z.ZodType<Record<Name, number>> =>
  z.object(Object.fromEntries(names.map((name) => [name, number]))) as never;
