// The periods of a signal with `per:`. Timers turn them while readings are still on their way, so the first turn
// after a reading sets a copy of the signal aside. A reading from before the latest turn goes back to that copy.

import { UTC_OFFSET, ZONE_OFFSET } from "../abi/world";
import { ABSENT, isAbsent } from "../math/fixed";
import { copy, get, set } from "../world/columns";
import { word } from "../world/layout";
import { NEVER } from "../world/limits";
import { DAY_MS, date, floorDivide, HOUR_MS, isKnown } from "./calendar";
import { at, hasPassed, moveInstant } from "./instant";
import { modulo } from "./integers";

/** In place of a period's length. */
export const MONTH: i64 = -1;
/** 1970 began on a Thursday, and weeks begin on Monday. */
const WEEK_SHIFT_MS: i64 = 3 * DAY_MS;

// The period's number and the result of the one before come first.
const BEGAN: i32 = 2;
const OWN_WORDS: i32 = 3;
/** When the copy was made, if there is one. It follows: those three words, then the signal's. */
const COPIED_AT: i32 = OWN_WORDS;
const COPY: i32 = COPIED_AT + 1;

/** The tick's own instant, while the turns between the copy and it are gone through again. */
let resumeAt: i64 = ABSENT;

/** Whether a new period begins. The caller then starts the signal, of `words` at `signal`, afresh and asks again. */
export function turns(column: i32, periodMs: i64, signal: i32, words: i32, isFresh: bool): bool {
  const isMonth = periodMs == MONTH;
  const stepMs = isMonth ? DAY_MS : min(periodMs, NEVER);
  if (!isKnown() || stepMs <= 0) return false;
  const copiedAt = column + COPIED_AT;
  if (isFresh && at < get(column + BEGAN) && !isAbsent(get(copiedAt))) {
    copy(column, column + COPY, OWN_WORDS);
    copy(signal, column + COPY + OWN_WORDS, words);
    resumeAt = at;
    moveInstant(min(at, get(copiedAt)));
  }
  for (;;) {
    // Periods of up to an hour go on through a change of the clocks, or the repeated hour would make one too long.
    const zoneMs = stepMs <= HOUR_MS ? word(ZONE_OFFSET) % stepMs : word(ZONE_OFFSET);
    const timeMs = at + word(UTC_OFFSET) + zoneMs + WEEK_SHIFT_MS;
    const endsAt = at + stepMs - modulo(timeMs, stepMs);
    hasPassed(endsAt, 0);
    const before = get(column);
    const current = isMonth ? date() >> 5 : floorDivide(timeMs, stepMs);
    // Neither a late reading of another field nor a change of the clocks may begin this period twice.
    if (at >= get(column + BEGAN) && current != before && current + 1 != before) {
      if (isAbsent(get(copiedAt))) {
        set(copiedAt, at);
        copy(column + COPY, column, OWN_WORDS);
        copy(column + COPY + OWN_WORDS, signal, words);
      }
      set(column, current);
      set(column + BEGAN, at);
      if (current > before && !isAbsent(before)) return true;
    }
    if (at >= resumeAt) break;
    // Only the last two periods leave a trace, which bounds the work.
    moveInstant(min(resumeAt, max(endsAt, resumeAt - stepMs * (isMonth ? 62 : 2))));
  }
  resumeAt = ABSENT;
  if (isFresh) set(copiedAt, ABSENT);
  return false;
}
