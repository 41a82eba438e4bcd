// Answers about the present.

import * as z from "zod";
import { EVENT_KINDS } from "../../../world/abi.ts";
import type { Event } from "../../../world/state.ts";
import type { Fleet, Plan, RaisedAlarm, Shown } from "../shapes.ts";
import { counts, flag, ms, named, number, pair, text, time, value } from "./basics.ts";

export const event = named<Event>(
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

export const raised = named<RaisedAlarm>(
  "RaisedAlarm",
  z.object({
    id: text,
    world: text,
    entity: text,
    rule: text,
    message: text.optional(),
    raisedMs: ms,
    origin: z.enum(["site", "gateway"]).optional(),
    acknowledgement: z.object({ who: text, text, timeMs: ms }).optional(),
  }),
);

const shown = named<Shown>(
  "Field",
  z.object({
    name: text,
    type: z.looseObject({ kind: text }) as unknown as z.ZodType<Shown["type"]>,
    role: z.enum(["key", "input", "derived", "output", "state"]),
    unit: text.optional(),
    value,
    isWithheld: z.literal(true).optional(),
    low: number.optional(),
    high: number.optional(),
  }),
);

export const summary = z.object({
  world: text,
  entity: text,
  type: text,
  readMs: ms.nullable(),
  isStale: flag,
  alarms: z.array(raised),
  fields: z.array(shown),
});

export const fleet = z.object({
  counts: counts("worlds", "entities", "stale", "alarms", "unacknowledged"),
  matching: counts("entities", "alarms"),
  alarms: z.array(raised),
  entities: z.array(summary),
  totals: z.array(z.object({ world: text, fields: z.array(shown) })),
}) satisfies z.ZodType<Fleet>;

const shape = z.enum(["polygon", "circle", "geo_polygon", "geo_circle"]);
export const plan = z.object({
  pack: text,
  isGeographic: flag,
  leftOut: number,
  zones: z.array(z.object({ name: text, shape, points: z.array(pair), radius: number.optional() })),
  points: z.array(z.object({ world: text, entity: text, at: pair, isAlarmed: flag })),
}) satisfies z.ZodType<Plan>;
