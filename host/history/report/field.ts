// What a report says of one field of one entity.

import type { Field, Part, ValueType } from "../../axion/schema.ts";
import { heartbeat } from "../../base/rpc.ts";
import type { DataGap, LimitLine, Points } from "../answers.ts";
import { BUCKETS_DEFAULT } from "../limits.ts";
import { fieldSummariesOf, gapsIn, limitsIn } from "../period/field-history.ts";
import { pointsOf } from "../period/series.ts";
import { type Interval, joinSamples, touches } from "../samples.ts";
import type { Log } from "../source/segments.ts";
import type { SegmentSummary } from "../summaries/read.ts";
import {
  type Excursion,
  excursionsOf,
  type FieldHistory,
  type Figures,
  figuresOf,
  type Share,
  sharesOf,
  timeIn,
} from "./figures.ts";

export interface Day extends Figures {
  date: string;
  beyondMs: number;
  missingMs: number;
}

export interface FieldReport extends Figures {
  name: string;
  type: ValueType;
  unit?: string;
  refused: number;
  /** Time beyond any alarm's limit, and time with no value. */
  beyondMs: number;
  missingMs: number;
  limits: LimitLine[];
  /** The rules whose conditions read the field. */
  rules: string[];
  excursions: Excursion[];
  gaps: DataGap[];
  days: Day[];
  /** For a bool or an enum. */
  shares?: Share[];
  points: Points;
}

export interface ReportScope {
  log: Log;
  summaries: SegmentSummary[];
  period: Interval;
  /** The period as readings are counted in it, whole and by local day. */
  counted: Interval;
  days: [date: string, Interval][];
}

function rulesOn(summaries: SegmentSummary[], field: string): string[] {
  // A rule on a component names its fields without the component.
  const reads = (part?: Part): boolean =>
    part !== undefined && ((part.role === "input" && `.${field}`.endsWith(`.${part.text}`)) || part.parts.some(reads));
  return [...new Set(summaries.map(({ segment }) => segment.bundle.schema))].flatMap(({ conditions, rules }) =>
    conditions.filter(({ when }) => reads(when)).map(({ rule }) => rules[rule].name),
  );
}

export async function fieldReport(scope: ReportScope, entity: string, field: Field): Promise<FieldReport> {
  const { log, summaries, period, counted } = scope;
  const { name, type, unit } = field;
  heartbeat();
  const fieldSummaries = await fieldSummariesOf(log, summaries, entity, field, period[1]);
  const samples = joinSamples(
    await Promise.all(fieldSummaries.map((each) => (touches(each, period) ? each.whole() : each))),
  );
  const gaps = gapsIn(summaries, fieldSummaries, period);
  const limits = limitsIn(summaries, entity, name, period);
  const excursions = excursionsOf({ samples, gaps }, limits, counted);
  const within = ([fromMs, toMs]: Interval): Interval => [fromMs, Math.min(toMs, period[1])];
  // `counted` may end 1 ms after the period, to include its last reading. That millisecond must weigh nothing.
  const timed: FieldHistory = { samples, gaps: [...gaps, { fromMs: period[1], toMs: Infinity }] };
  const figures = (part: Interval, isCelsius = false): Omit<Day, "date"> => ({
    ...figuresOf(timed, part, isCelsius),
    beyondMs: timeIn(excursions, within(part)),
    missingMs: timeIn(gaps, part),
  });
  for (const excursion of excursions) excursion.toMs = Math.min(excursion.toMs, period[1]);
  const refusals = summaries.flatMap(({ tracks }) => tracks.get(entity)?.refused ?? []);
  return {
    name,
    type,
    unit,
    ...figures(counted, unit === "°C"),
    limits,
    excursions,
    gaps,
    rules: rulesOn(summaries, name),
    refused: refusals.filter(({ field, atMs }) => field === name && atMs >= counted[0] && atMs < counted[1]).length,
    days: scope.days.map(([date, day]) => ({ date, ...figures(day) })),
    shares: type.kind === "bool" || type.kind === "enum" ? sharesOf(timed, counted) : undefined,
    points: pointsOf(samples, gaps, period, BUCKETS_DEFAULT),
  };
}
