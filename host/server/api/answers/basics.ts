// What the schemas of answers are made of.

import * as z from "zod";
import type { Value } from "../../../world/values.ts";

/** Those that have a name stand once in the description. */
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

export const value = z.unknown().describe("Null if absent. A fixed or an int64 is a string") as z.ZodType<Value>;
export const fields = z.record(text, value);
