// The difference between two packs. See base/answers.ts.

import * as z from "zod";
import { flag, number, text } from "../base/answers.ts";

const facts = z.object({ namespace: text, digest: text, bundleBytes: number, tinyBytes: number, stateBytes: number });
const side = text.nullable().describe("Null if that pack lacks it");
const change = z.object({ name: text, from: side, to: side });

const source = z.object({
  name: text,
  lines: z.array(text).nullable().describe("A unified diff; null if the two have too little in common for one"),
});

export const packDifference = z.object({
  from: facts,
  to: facts,
  fields: z.array(change),
  settings: z.array(change),
  rules: z.array(change),
  sources: z.array(source),
  state: z.object({
    carriesOver: flag,
    losses: z.array(z.object({ name: text, reason: text })).describe("Each may be accepted by name"),
    obstacle: text.nullable().describe("Why no world can change to the new pack"),
  }),
});

export type Change = z.infer<typeof change>;
export type PackFacts = z.infer<typeof facts>;
export type PackDifference = z.infer<typeof packDifference>;
