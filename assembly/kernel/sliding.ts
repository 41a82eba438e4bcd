// The mean over a sliding window: the totals of timed.ts now, less those at the window's start.
// The totals are noted once in each step, which begins at a change of value and lasts 1/n of the window. Between
// steps the value stands still, so they are known at every instant but those between two changes of one step.
// A window that would start there starts with the step. Either way, the result is the exact mean since its start.

import { ABSENT, isAbsent } from "../math/fixed";
import { sumAdd, sumDivide, sumHigh, sumLow, sumStart } from "../math/sum";
import { copy, get, set } from "../world/columns";
import { NEVER } from "../world/limits";
import { awaitQuotient, lessTerm } from "./crossings";
import { END, HELD, isHolding, replaces, SINCE } from "./hold";
import { at, hasPassed } from "./instant";
import * as timed from "./timed";
import { bounded } from "./windows";

/** The end of the latest step that was dropped. A window that has been lengthened can start no earlier. */
const KNOWN_FROM: i32 = timed.WORDS;
const COUNT: i32 = timed.WORDS + 1;
const STEPS: i32 = timed.WORDS + 2;

// A step: the totals at its first change, the times of that and of its last, and the value before it.
const WEIGHT: i32 = 0;
const SUM_LOW: i32 = 1;
const SUM_HIGH: i32 = 2;
const FIRST: i32 = 3;
const LAST: i32 = 4;
const BEFORE: i32 = 5;
const STEP_WORDS: i32 = 6;

/** A mean drifts as old values slide out, and rules should see that without a reading: this often in a window. */
const DRIFT_TICKS_LOG2: i64 = 4;

function endOfSteps(column: i32): i32 {
  return column + STEPS + STEP_WORDS * <i32>get(column + COUNT);
}

/** The first step with a change after `time`, or the end of them. */
function stepAfter(column: i32, time: i64): i32 {
  let step = column + STEPS;
  while (step < endOfSteps(column) && get(step + LAST) <= time) step += STEP_WORDS;
  return step;
}

function dropUntil(column: i32, time: i64): void {
  const kept = stepAfter(column, time);
  if (kept == column + STEPS) return;
  set(column + KNOWN_FROM, get(kept - STEP_WORDS + LAST));
  const end = endOfSteps(column);
  let count = 0;
  for (let step = kept; step < end; step += STEP_WORDS) copy(column + STEPS + STEP_WORDS * count++, step, STEP_WORDS);
  set(column + COUNT, count);
}

function noteChange(column: i32, steps: i32, windowMs: i64, time: i64, before: i64): void {
  dropUntil(column, time - windowMs);
  const count = <i32>get(column + COUNT);
  let step = endOfSteps(column) - STEP_WORDS;
  // There is room for one more than `steps`, which only a window that has been lengthened can run out of.
  if (count == 0 || (count <= steps && (time - get(step + FIRST)) * steps >= windowMs)) {
    step += STEP_WORDS;
    set(column + COUNT, count + 1);
    copy(step + WEIGHT, column + timed.WEIGHT, 3);
    set(step + FIRST, time);
    set(step + BEFORE, before);
  }
  set(step + LAST, time);
}

export function advance(column: i32, steps: i32, windowMs: i64, value: i64, isFresh: bool, gapMs: i64): void {
  const isNew = replaces(column, value, isFresh);
  const before = get(column + HELD);
  const end = max(get(column + END), get(column + SINCE));
  timed.advance(column, value, isFresh, gapMs);
  if (!isNew) return;
  // A spell of absence is noted only once it is over, since a late reading may yet fill it.
  const since = get(column + SINCE);
  if (end < since && !isAbsent(before)) noteChange(column, steps, bounded(windowMs), end, before);
  if (end < since || value != before)
    noteChange(column, steps, bounded(windowMs), since, end < since ? ABSENT : before);
}

/** Leaves in the register the sum since the start of `step` and of `leadMs` before it. Returns the time covered. */
function sumFrom(column: i32, step: i32, leadMs: i64): i64 {
  const weightMs = timed.project(column) - get(step + WEIGHT) + leadMs;
  const low = <u64>get(step + SUM_LOW);
  sumStart(sumHigh - get(step + SUM_HIGH) - <i64>(sumLow < low), sumLow - low);
  if (leadMs) sumAdd(get(step + BEFORE), leadMs);
  return weightMs;
}

/** While the entity's clock is turned back, the totals still reach to the latest value. */
function windowEnd(column: i32): i64 {
  return max(at, get(column + SINCE));
}

function windowStart(column: i32, windowMs: i64): i64 {
  return max(windowEnd(column) - windowMs, get(column + KNOWN_FROM));
}

/** How long the value before `step` counts in a window that begins at `start`. */
function leadOf(step: i32, start: i64): i64 {
  return isAbsent(get(step + BEFORE)) ? 0 : max(get(step + FIRST) - start, 0);
}

export function mean(column: i32, windowMs: i64): i64 {
  if (isAbsent(windowMs) || isAbsent(get(column + HELD))) return ABSENT;
  windowMs = bounded(windowMs);
  hasPassed(get(column + END) + windowMs, 0);
  const start = windowStart(column, windowMs);
  const step = stepAfter(column, start);
  if (step == endOfSteps(column)) return get(column + END) > start ? get(column + HELD) : ABSENT;
  const first = get(step + FIRST);
  if (!isAbsent(get(step + BEFORE)) || first < get(endOfSteps(column) - STEP_WORDS + LAST)) {
    hasPassed(at + max(windowMs >> DRIFT_TICKS_LOG2, 1), 0);
    // The mean can turn only where a change enters or leaves, so with this tick no peak goes unseen.
    hasPassed((first > start ? first : get(step + LAST)) + windowMs, 0);
  }
  const weightMs = sumFrom(column, step, leadOf(step, start));
  return weightMs == 0 && isHolding(column) ? get(column + HELD) : sumDivide(weightMs);
}

/**
 * Asks for a tick when `value`, the window's mean, next compares otherwise with `bound`. Until the next tick that
 * `mean` has asked for, the held value enters the window and the value before the oldest step leaves it, both evenly.
 */
export function awaitMean(column: i32, windowMs: i64, value: i64, bound: i64, tolerance: i64): void {
  if (isAbsent(value)) return;
  windowMs = bounded(windowMs);
  const from = windowEnd(column);
  const start = windowStart(column, windowMs);
  const step = stepAfter(column, start);
  if (step == endOfSteps(column)) return;
  const leadMs = leadOf(step, start);
  const enters = get(column + END) > from;
  // The start of a window that has been lengthened stands still until the window has its new length.
  const leaves = leadMs != 0 && start + windowMs == from;
  if (enters) hasPassed(get(column + END), 0);
  if (start + windowMs > from) hasPassed(start + windowMs, 0);
  const sumPace = lessTerm(enters ? get(column + HELD) : 0, leaves ? get(step + BEFORE) : 0);
  awaitQuotient(
    from,
    NEVER,
    sumPace,
    sumFrom(column, step, leadMs),
    <i64>enters - <i64>leaves,
    value,
    bound,
    tolerance,
  );
}
