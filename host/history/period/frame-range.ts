// Finds the frames that can affect a period, so that its report or its readings need no replay of the rest.

import type { Log } from "../source/segments.ts";
import { unknown } from "../state/entities.ts";
import type { Survey } from "../summaries/builder.ts";
import { eventsFocus, latestTracks, surveysOf } from "../summaries/read.ts";
import { alarmsIn, overlapping } from "./alarms.ts";
import { notesIn, type Period, surveyPeriod } from "./period.ts";

export interface FrameRange {
  /** The ends of the period in UTC, where the query gave them. */
  fromMs?: number;
  toMs?: number;
  /** From `first` to before `end`, which is left out where it is the log's. */
  frames: { first: number; end?: number };
}

/** The period, widened to hold its alarms from their raising to their clearing and their last acknowledgement. */
function withAlarms(surveys: Survey[], entity: string | undefined, fromMs: number, toMs: number): [number, number] {
  const alarms = alarmsIn(surveys, entity);
  const shown = new Set(overlapping(alarms, fromMs, toMs));
  let [startMs, endMs] = [fromMs, toMs];
  for (const { raisedMs, clearedMs } of shown)
    [startMs, endMs] = [Math.min(startMs, raisedMs), Math.max(endMs, clearedMs ?? Infinity)];
  for (const note of notesIn(surveys)) {
    if (note.kind !== "acknowledgement" || note.atMs <= endMs) continue;
    const alarm = alarms.findLast(
      (each) => each.entity === note.entity && each.rule === note.rule && each.raisedMs <= note.atMs,
    );
    if (shown.has(alarm!)) endMs = note.atMs;
  }
  return [startMs, endMs];
}

export async function reach(log: Log, query: Period & { entity?: string; hasAlarms?: boolean }): Promise<FrameRange> {
  const { from, to, entity } = query;
  const [period] = await surveyPeriod(log, query, "times");
  const surveys = await surveysOf(log, eventsFocus(entity));
  if (entity !== undefined && !surveys.some(({ tracks }) => tracks.has(entity)))
    throw unknown("entity", entity, (await latestTracks(log)).keys());
  const [fromMs, toMs] = [from === undefined ? undefined : period[0], to === undefined ? undefined : period[1]];
  const asked = [fromMs ?? -Infinity, toMs ?? Infinity] as const;
  const [startMs, endMs] = query.hasAlarms ? withAlarms(surveys, entity, ...asked) : asked;
  // A clock that was set back may pass a time twice, and a backlog may come much later.
  const isUntimed = (survey: Survey): boolean => survey.untimed.length > 0;
  const mayReach = (survey: Survey): boolean => survey.latestMs >= startMs;
  let first = Math.max(0, surveys.findIndex(mayReach));
  const followsClock = (index: number): boolean => surveys[index - 1].zones.length > 1;
  while (first > 0 && (surveys[first].startMs >= startMs || isUntimed(surveys[first]) || followsClock(first))) first--;
  let last = Math.max(
    first,
    surveys.findLastIndex((survey) => Math.min(survey.oldestMs, survey.endMs) <= endMs),
  );
  while (surveys[last] && (surveys[last].endMs <= endMs || isUntimed(surveys[last]))) last++;
  const end = last < surveys.length - 1 ? surveys[last].segment.end : undefined;
  return { fromMs, toMs, frames: { first: surveys[first].segment.base.number, end } };
}
