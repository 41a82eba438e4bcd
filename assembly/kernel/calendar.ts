// Local time, from the logged clock inputs. Until one has come, all here is absent and nothing is due.
// A function that answers for a span of time asks for a tick at its end; a clock input brings a tick too.

import { NOW, UTC_OFFSET, ZONE_OFFSET } from "../abi/world";
import { ABSENT, isAbsent, min } from "../math/fixed";
import { get, set } from "../world/columns";
import { word } from "../world/layout";
import { at, firstDailyAt, hasPassed, noteDaily } from "./instant";
import { modulo } from "./integers";

export const HOUR_MS: i64 = 3_600_000;
export const DAY_MS: i64 = 24 * HOUR_MS;
/** From 1 March of the year 0, so that a leap day ends its year. */
const DAYS_BEFORE_1970: i64 = 719_468;

export function isKnown(): bool {
  return !isAbsent(word(UTC_OFFSET));
}

function localMs(): i64 {
  return at + word(UTC_OFFSET) + word(ZONE_OFFSET);
}

export function floorDivide(a: i64, b: i64): i64 {
  return (a - modulo(a, b)) / b;
}

/** Asks for a tick when the local time of day is next `timeMs`. */
function wakeAt(timeMs: i64): void {
  hasPassed(at + DAY_MS - modulo(localMs() - timeMs, DAY_MS), 0);
}

export function now(): i64 {
  return at;
}

export function timeOfDay(): i64 {
  return isKnown() ? modulo(localMs(), DAY_MS) : ABSENT;
}

/** From `fromMs` up to `toMs`, over midnight if that comes first. Either may lie outside the day, and wraps. */
export function during(fromMs: i64, toMs: i64): i64 {
  if (!isKnown() || isAbsent(min(fromMs, toMs))) return ABSENT;
  const isAllDay = toMs > fromMs && <u64>(toMs - fromMs) >= <u64>DAY_MS;
  fromMs = modulo(fromMs, DAY_MS);
  toMs = modulo(toMs, DAY_MS);
  wakeAt(fromMs);
  wakeAt(toMs);
  return <i64>(isAllDay || modulo(localMs() - fromMs, DAY_MS) < modulo(toMs - fromMs, DAY_MS));
}

function today(): i64 {
  wakeAt(0);
  return floorDivide(localMs(), DAY_MS);
}

/** Monday is 1. */
export function weekday(): i64 {
  return isKnown() ? modulo(today() + 3, 7) + 1 : ABSENT;
}

/** Months since March of the year 0, above five bits for the day of the month. */
export function date(): i64 {
  // Leap days come every 4 years, less every 100, plus every 400: a quarter day in each of two steps.
  const quarters = 4 * (today() + DAYS_BEFORE_1970) + 3;
  const century = floorDivide(quarters, 146_097);
  const inCentury = (quarters - 146_097 * century) | 3;
  const dayOfYear = (inCentury % 1461) >> 2;
  // From March on, five months have 153 days.
  const fifths = 5 * dayOfYear + 2;
  const months = 12 * (100 * century + inCentury / 1461) + fifths / 153;
  return (months << 5) | ((fifths % 153) / 5 + 1);
}

export function dayOfMonth(): i64 {
  return isKnown() ? date() & 31 : ABSENT;
}

export function month(): i64 {
  return isKnown() ? modulo((date() >> 5) + 2, 12) + 1 : ABSENT;
}

/** The latest instant, up to now, at which the local time of day was `timeMs`. */
function lastAt(timeMs: i64): i64 {
  return at - modulo(localMs() - timeMs, DAY_MS);
}

function withinDay(timeMs: i64): i64 {
  return <u64>timeMs > <u64>DAY_MS ? modulo(timeMs, DAY_MS) : timeMs;
}

/** Whether a daily rule is due: when the clocks skip its time, as they jump; when they repeat it, the first time. */
export function isDailyDue(column: i32, timeMs: i64, priority: i32): bool {
  if (!isKnown() || isAbsent(timeMs)) return false;
  timeMs = withinDay(timeMs);
  // The column holds the last day that was dealt with. One far ahead came from a clock that was wrong,
  // going by the world's time: the days of a backlog have had their turn.
  const passed = floorDivide(localMs() - timeMs - 1, DAY_MS);
  if (isAbsent(get(column)) || get(column) > passed + 2 + (word(NOW) - at) / DAY_MS) set(column, passed);
  if (!hasPassed(at - localMs() + timeMs + DAY_MS * (get(column) + 1), priority)) return false;
  noteDaily(lastAt(timeMs));
  return true;
}

/**
 * Whether a daily rule that is due acts in this tick. Rules that were missed while the clock was unknown act 1 ms
 * apart in the order of their times, so that the one whose time came last has the last word.
 */
export function takeDaily(column: i32, timeMs: i64, priority: i32): bool {
  timeMs = withinDay(timeMs);
  const isFirst = lastAt(timeMs) == firstDailyAt;
  if (isFirst) set(column, floorDivide(localMs() - timeMs, DAY_MS));
  hasPassed(isFirst ? lastAt(timeMs) + DAY_MS : at + 1, priority);
  return isFirst;
}
