// What the surveys of a log say about a period: its events, notes, alarms, outages and local time.

import { UsageError } from "../../base/errors.ts";
import { isoTime } from "../../log/timeline.ts";
import { instantsOf, parseTime } from "../../readings/time/times.ts";
import { DAY_MS, type Offsets } from "../../readings/time/zones.ts";
import { type Note, noteReader } from "../../world/notes.ts";
import type { Event } from "../../world/state.ts";
import type { Interval } from "../samples.ts";
import { firstToReach, segmentAt } from "../source/locate.ts";
import type { Log } from "../source/segments.ts";
import type { Survey } from "../summaries/builder.ts";
import { eventsFocus, type Focus, surveysOf } from "../summaries/read.ts";

/** UTC ms, or a time as people write it. One that states no offset is local, in `zone` or else by the log's clock. */
export type Time = number | string;

export interface Period {
  /** By default, the start and the end of the log. */
  from?: Time;
  to?: Time;
  zone?: string;
}

export function offsetsIn(surveys: Survey[]): Offsets {
  const zones = surveys
    .flatMap((survey) => survey.zones)
    .filter((zone, i, all) => zone.offsetMs !== all[i - 1]?.offsetMs);
  return (utcMs) => (zones.findLast(({ fromMs }) => fromMs <= utcMs) ?? zones[0])?.offsetMs ?? 0;
}

export async function utcOf(log: Log, time: Time, zone?: string): Promise<number> {
  if (typeof time === "number") {
    if (Math.abs(time) < 8e15) return Math.floor(time);
    throw new UsageError(
      `${time} is not a time. Give milliseconds since 1970, or a text such as 2026-03-01T10:00:00Z.`,
    );
  }
  const utcMs = parseTime(time, zone);
  if (zone !== undefined || utcMs === parseTime(time, "+01:00")) return utcMs;
  const [first, last] = [await segmentAt(log, utcMs - 2 * DAY_MS), await segmentAt(log, utcMs + 2 * DAY_MS)];
  return instantsOf(time.trim(), offsetsIn(await surveysOf(log, "times", first.index, last.index + 1)))[0];
}

/** From the earliest time that they hold to the latest. */
export function extentOf(surveys: Survey[]): Interval {
  return [
    surveys.reduce((least, { earliestMs }) => Math.min(least, earliestMs), Infinity),
    surveys.reduce((most, { latestMs }) => Math.max(most, latestMs), -Infinity),
  ];
}

/** A period, with the surveys from its start to the end of the log, since what happened in it may be logged late. */
export async function surveyPeriod(log: Log, { from, to, zone }: Period, focus: Focus): Promise<[Interval, Survey[]]> {
  const fromMs = from === undefined ? undefined : await utcOf(log, from, zone);
  const toMs = to === undefined ? undefined : await utcOf(log, to, zone);
  if (fromMs !== undefined && toMs !== undefined && toMs < fromMs) {
    throw new UsageError(`The period ends at ${isoTime(toMs)}, before its start, ${isoTime(fromMs)}. Swap them.`);
  }
  const surveys = await surveysOf(log, focus, fromMs === undefined ? 0 : (await firstToReach(log, fromMs)).index);
  const [earliestMs, latestMs] = extentOf(surveys);
  return [[fromMs ?? earliestMs, toMs ?? latestMs], surveys];
}

export async function events(log: Log, query: Period & { entity?: string } = {}): Promise<Event[]> {
  const [[fromMs, toMs], surveys] = await surveyPeriod(log, query, eventsFocus(query.entity));
  return surveys
    .flatMap((survey) => survey.events)
    .filter(({ atMs }) => (query.from === undefined || atMs >= fromMs) && (query.to === undefined || atMs <= toMs))
    .map(({ event }) => event)
    .filter(({ entity }) => entity === (query.entity ?? entity));
}

export type LoggedNote = Note & { time: string; atMs: number };

export function notesIn(surveys: Survey[]): LoggedNote[] {
  const read = noteReader();
  return surveys
    .flatMap(({ notePieces }) => notePieces)
    .flatMap(({ operands, atMs }) => {
      const note = read(operands.map(BigInt));
      return note ? [{ time: isoTime(atMs), atMs, ...note }] : [];
    });
}

/** With `entity`: its own, and those about the whole world. */
export async function notes(log: Log, query: Period & { entity?: string } = {}): Promise<LoggedNote[]> {
  const [[fromMs, toMs], surveys] = await surveyPeriod(log, query, "times");
  return notesIn(surveys).filter(
    ({ atMs, entity = query.entity }) => atMs >= fromMs && atMs <= toMs && entity === (query.entity ?? entity),
  );
}

/** A time in which nothing was logged. */
export interface Outage {
  fromMs: number;
  toMs: number;
  cause: "restart" | "restore" | "storage full";
}

export function outagesIn(surveys: Survey[]): Outage[] {
  return surveys.flatMap(({ segment, startMs, boots }, i): Outage[] => {
    const restarts = boots.map(({ fromMs, toMs }): Outage => {
      if (toMs !== undefined) return { fromMs, toMs, cause: "restart" };
      // A gateway logs an upgrade or a restore between its boot and its clock.
      const later = surveys.slice(i + 1);
      const passed = later.slice(0, later.findIndex(({ resumedMs }) => resumedMs !== undefined) + 1);
      const isRestore = passed.some((survey) => survey.segment.base.cause === "restore");
      return { fromMs, toMs: passed.at(-1)?.resumedMs ?? fromMs, cause: isRestore ? "restore" : "restart" };
    });
    const gap: Outage = { fromMs: surveys[i - 1]?.endMs ?? startMs, toMs: startMs, cause: "storage full" };
    return [...(segment.base.cause === "gap" ? [gap] : []), ...restarts].filter(({ fromMs, toMs }) => toMs > fromMs);
  });
}
