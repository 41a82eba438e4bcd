// Counts the values that the kernel did not accept, by field and cause, with the first few of their lines.

import { inputFields, type Schema } from "../../axion/schema.ts";
import { Verdict } from "../../world/batch.ts";
import { REFUSED_LINES_MAX } from "../limits.ts";

const CAUSES = {
  [Verdict.outOfRange]: "out of range",
  [Verdict.wrongType]: "wrong type",
  [Verdict.backfill]: "backfill",
};

export interface RefusedValues {
  field: string;
  cause: string;
  /** The field's `@valid`, where that is the cause. */
  valid?: [string, string];
  count: number;
  lines: number[];
}

/** By field and verdict. */
export type RefusalCounts = Map<number, RefusedValues>;

export function addRefusal(found: RefusalCounts, schema: Schema, input: number, verdict: Verdict, line: number): void {
  let refusal = found.get(4 * input + verdict);
  if (!refusal) {
    const field = schema.entities.flatMap(inputFields).find((field) => field.input === input)!;
    const valid = verdict === Verdict.outOfRange ? field.valid : undefined;
    refusal = { field: field.name, cause: CAUSES[verdict as keyof typeof CAUSES], valid, count: 0, lines: [] };
    found.set(4 * input + verdict, refusal);
  }
  if (refusal.count++ < REFUSED_LINES_MAX) refusal.lines.push(line);
}
