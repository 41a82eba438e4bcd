// What the calls of routes/rollouts.ts give, for the API's description.

import * as z from "zod";
import type { PackDifference } from "../../../authoring/diff.ts";
import type { Status } from "../../../plugins/rollouts/admin.ts";
import { PHASES, TARGET_STAGES } from "../../../store/rollouts.ts";
import { number, text } from "./basics.ts";

const stage = z.enum(TARGET_STAGES);

const status = z.object({
  id: number,
  phase: z.enum(PHASES),
  isHalted: z.boolean(),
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
  tolerance: number,
  forget: z.array(text),
  stages: z.partialRecord(stage, number),
  troubles: z.array(z.object({ name: text, stage, reason: text })),
}) satisfies z.ZodType<Status>;

const facts = z.object({ namespace: text, digest: text, bundleBytes: number, tinyBytes: number, stateBytes: number });
const changes = z.array(z.object({ name: text, from: text.nullable(), to: text.nullable() }));
const losses = z.array(z.object({ name: text, reason: text }));

const difference = z.object({
  from: facts,
  to: facts,
  fields: changes,
  settings: changes,
  rules: changes,
  sources: z.array(z.object({ name: text, lines: z.array(text).nullable() })),
  state: z.object({ carriesOver: z.boolean(), losses, obstacle: text.nullable() }),
}) satisfies z.ZodType<PackDifference>;

export const ROLLOUT_ANSWERS = {
  listRollouts: z.array(status),
  startRollout: status,
  haltRollout: status,
  resumeRollout: status,
  rollbackRollout: status,
  diffPacks: difference,
};
