// An adviser's status. See base/answers.ts.

import * as z from "zod";
import { counts, flag, named, text, time } from "../../base/answers.ts";

export const adviserStatus = named(
  "Adviser",
  z.object({
    name: text,
    isOff: flag,
    renews: time.nullable().describe("When the budget is whole again; null if it is"),
    budget: counts("calls", "tokens", "perMs"),
    spent: counts("calls", "tokens"),
  }),
);

export type AdviserStatus = z.infer<typeof adviserStatus>;
