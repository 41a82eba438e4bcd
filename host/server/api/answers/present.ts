// Answers about the present.

import * as z from "zod";
import type { ValueType } from "../../../axion/schema.ts";
import { EVENT_KINDS } from "../../../world/abi.ts";
import { counts, flag, ms, named, number, pair, text, time, value } from "./basics.ts";

export const event = named(
  "Event",
  z.object({
    time,
    entity: text,
    rule: text.nullable(),
    kind: z.enum(EVENT_KINDS),
    message: text.optional(),
    foundAt: time.optional(),
    value: value.optional(),
  }),
);

const acknowledgement = z.object({ who: text, text, timeMs: ms });

export const raised = named(
  "RaisedAlarm",
  z.object({
    id: text,
    world: text,
    entity: text,
    rule: text,
    message: text.optional(),
    raisedMs: ms,
    origin: z
      .enum(["site", "gateway"])
      .describe("For one that no pack has raised: this site has, or one of its gateways")
      .optional(),
    acknowledgement: acknowledgement.optional(),
  }),
);

const shown = named(
  "Field",
  z.object({
    name: text,
    type: z.looseObject({ kind: text }) as unknown as z.ZodType<ValueType>,
    role: z.enum(["key", "input", "derived", "output", "state"]),
    unit: text.optional(),
    value,
    isWithheld: z.literal(true).describe("It is encrypted, and the token does not have its group").optional(),
    low: number.describe("The nearest limit below which an alarm is raised").optional(),
    high: number.describe("The nearest limit above which an alarm is raised").optional(),
  }),
);

export const summary = z.object({
  world: text,
  entity: text,
  type: text,
  readMs: ms.describe("Of its latest reading, in milliseconds since 1970").nullable(),
  isStale: flag.describe("It has had no reading for longer than its pack allows"),
  alarms: z.array(raised),
  fields: z.array(shown),
});

export const detail = summary.extend({ pack: text, isOwn: flag.describe("This site runs its world") });

export const fleet = z.object({
  counts: counts("worlds", "entities", "stale", "alarms", "unacknowledged"),
  matching: counts("entities", "alarms"),
  alarms: z.array(raised).describe("The first that match the search: unacknowledged first, then the newest"),
  entities: z.array(summary).describe("Those with alarms first, then the stale ones"),
  totals: z.array(z.object({ world: text, fields: z.array(shown) })).describe("The fields of the worlds themselves"),
});

const shape = z.enum(["polygon", "circle", "geo_polygon", "geo_circle"]);
export const plan = z.object({
  pack: text,
  isGeographic: flag.describe("Points are then (latitude, longitude)"),
  leftOut: number,
  zones: z.array(z.object({ name: text, shape, points: z.array(pair), radius: number.optional() })),
  points: z.array(z.object({ world: text, entity: text, at: pair, isAlarmed: flag })),
});

/** The live stream's sign of life. */
export const beat = z.object({
  nowMs: ms,
  changed: z.array(text),
  problem: text.describe("Why the site is not taking readings").optional(),
});

export type Acknowledgement = z.infer<typeof acknowledgement>;
export type RaisedAlarm = z.infer<typeof raised>;
export type ShownField = z.infer<typeof shown>;
export type EntitySummary = z.infer<typeof summary>;
export type EntityDetail = z.infer<typeof detail>;
export type Fleet = z.infer<typeof fleet>;
/** The entities of one pack that have positions. */
export type EntityMap = z.infer<typeof plan>;
export type Beat = z.infer<typeof beat>;
