// What each call gives, as schemas, from which the API's description and its TypeScript types both come. A test holds
// real answers to them. They are loaded only when someone asks for the description.

import * as z from "zod";
import { ROLES } from "../tokens.ts";
import { counts, done, flag, ms, named, number, text, time } from "./basics.ts";
import { CONTROL_ANSWERS } from "./control.ts";
import { difference, explanation, moment, note, period, series } from "./past.ts";
import { detail, event, fleet, plan, raised } from "./present.ts";
import { ROLLOUT_ANSWERS } from "./rollouts.ts";

const table = named(
  "Table",
  z.object({
    columns: z.array(text),
    rows: z.array(z.array(z.union([text, number, z.null()]))),
    isCut: flag,
    lacks: z.array(z.object({ world: z.string(), fault: z.string() })).optional(),
  }),
);

const gap = z.object({ frame: number, cause: text, from: time, to: time, lostReadings: number, lostEvents: number });
const verification = z.union([
  done.extend({
    log: text,
    frames: number,
    firstFrame: number,
    readings: number,
    alarms: number,
    head: text,
    key: text,
    from: time,
    through: time,
    pack: z.object({ namespace: text, digest: text }),
    gaps: z.array(gap),
  }),
  z.object({ ok: z.literal(false), frame: number.optional(), reason: text }),
]);

const grant = z.object({
  name: text,
  role: z.enum(ROLES),
  worlds: z.array(text),
  groups: z.array(text),
  expiresMs: ms.optional(),
});

const session = grant.extend({ site: text });

export type SignedIn = z.infer<typeof session>;

const access = z.union([
  z.object({
    time,
    who: text.nullable(),
    address: text,
    operation: text,
    parameters: z.record(text, z.unknown()),
    outcome: z.union([z.literal("allowed"), number]),
  }),
  z.object({ damaged: text }),
]);

const adviser = named(
  "Adviser",
  z.object({
    name: text,
    isOff: flag,
    renews: time.nullable(),
    budget: counts("calls", "tokens", "perMs"),
    spent: counts("calls", "tokens"),
  }),
);

/** By operation, for each that gives JSON. */
export const ANSWERS: Record<string, z.ZodType> = {
  listAdvisers: z.array(adviser),
  switchAdviser: adviser,
  listWorlds: z.array(text),
  getFleet: fleet,
  getEntity: detail,
  listAlarms: z.array(raised),
  listPlans: z.array(plan),
  acknowledge: raised,
  addNote: done,
  ...CONTROL_ANSWERS,
  addTag: done,
  removeTag: done,
  getOutline: period.extend({ log: text, from: time, to: time, schema: z.looseObject({ namespace: text }) }),
  getState: moment,
  getDiff: difference,
  why: z.array(explanation),
  getSeries: series,
  listEvents: z.array(event),
  listNotes: z.array(note),
  query: table,
  search: table,
  verify: verification,
  signIn: z.object({ session: text, name: text }),
  getSession: session,
  signOut: done,
  listTokens: z.array(grant),
  addToken: z.object({ token: text }),
  revokeToken: done,
  listAccesses: z.array(access),
  ...ROLLOUT_ANSWERS,
  describe: z.looseObject({ openapi: text }),
};
