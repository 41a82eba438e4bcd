// Answers about the past.

import * as z from "zod";
import type { Alarm } from "../../../history/period/alarms.ts";
import type { LoggedNote } from "../../../history/period/period.ts";
import type { Series } from "../../../history/period/series.ts";
import type { Difference, Moment } from "../../../history/state/seek.ts";
import type { Explanation, SeenPart } from "../../../history/why/explanation.ts";
import { counts, fields, flag, ms, named, number, text, time, value } from "./basics.ts";
import { event } from "./present.ts";

export const moment = z.object({
  time,
  timeMs: ms,
  unreached: time.optional(),
  tick: number,
  state: z.record(text, fields),
  globals: fields,
  alarms: z.array(z.object({ entity: text, rule: text, message: text.optional() })),
}) satisfies z.ZodType<Moment>;

export const difference = z.object({
  from: time,
  to: time,
  unreached: z.array(time).optional(),
  added: z.array(text),
  removed: z.array(text),
  changes: z.array(z.object({ entity: text.nullable(), field: text, before: value, after: value })),
  events: z.array(event),
}) satisfies z.ZodType<Difference>;

const part: z.ZodType<SeenPart> = named(
  "Part",
  z.object({
    text,
    value: value.optional(),
    shown: text,
    remark: text.optional(),
    readAt: time.optional(),
    wait: counts("heldMs", "neededMs").optional(),
    isFirstFailure: z.literal(true).optional(),
    parts: z.array(z.lazy(() => part)),
  }),
);

const clauses = z.object({ time, applies: part.optional(), when: part.optional(), until: part.optional() });
export const explanation = clauses.extend({
  entity: text,
  rule: text,
  message: text.optional(),
  isAlarm: flag,
  trigger: text.optional(),
  unreached: time.optional(),
  testedAt: time.nullable(),
  fired: flag,
  cameOn: clauses.optional(),
  firstFailure: text.optional(),
  summary: text,
  wouldChange: text.optional(),
}) satisfies z.ZodType<Explanation>;

export const period = z.object({ fromMs: ms, toMs: ms });
const alarm = z.object({
  entity: text,
  rule: text,
  message: text.optional(),
  raisedMs: ms,
  clearedMs: ms.nullable(),
}) satisfies z.ZodType<Alarm>;
export const series = period.extend({
  entity: text,
  field: text,
  unit: text.optional(),
  times: z.array(ms),
  alarms: z.array(alarm),
  values: z.array(number.nullable()).describe("Each holds until the next. Null starts a gap"),
  gaps: z.array(
    period.extend({ cause: z.enum(["no value", "outside the log", "restart", "restore", "storage full"]) }),
  ),
  limits: z.array(
    period.extend({
      rule: text,
      isAlarm: flag,
      clause: z.enum(["when", "until"]).optional(),
      text,
      test: z.enum(["<", "<=", ">", ">="]),
      value: number,
    }),
  ),
}) satisfies z.ZodType<Series>;

export const note = z.object({
  time,
  atMs: ms,
  kind: text,
  who: text,
  text,
  entity: text.optional(),
  rule: text.optional(),
}) satisfies z.ZodType<LoggedNote>;
