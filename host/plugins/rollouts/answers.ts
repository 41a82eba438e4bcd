// A roll-out's status. See base/answers.ts.

import * as z from "zod";
import { flag, number, text } from "../../base/answers.ts";
import { PHASES, TARGET_STAGES } from "../../store/rollouts.ts";

const stage = z.enum(TARGET_STAGES);

export const rolloutStatus = z.object({
  id: number,
  phase: z.enum(PHASES),
  isHalted: flag,
  reason: text.describe("Why it is rolled back"),
  namespace: text,
  number,
  key: text,
  pack: text,
  who: text,
  started: text,
  targets: number,
  canaries: number,
  trialMs: number,
  silenceMs: number,
  tolerance: number.describe("The percentage of targets that may fall silent or refuse"),
  forget: z.array(text),
  stages: z.partialRecord(stage, number).describe("How many targets are at each stage"),
  troubles: z.array(z.object({ name: text, stage, reason: text })),
});

export type RolloutStatus = z.infer<typeof rolloutStatus>;
