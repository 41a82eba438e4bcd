// What a pack's code can know and ask during one tick of the selected entity.

import { LAG, NOW } from "../abi/world";
import { logEvent } from "../log/frame";
import { RECURS } from "../pack/shape";
import { get, selected } from "../world/columns";
import { handleOf } from "../world/entities";
import { isCrowded, word } from "../world/layout";
import { EVENT_FUEL, NEVER } from "../world/limits";
import { spend } from "./fuel";

/** The tick's instant on the entity's own clock, which is behind the world's while its readings come late. */
export let at: i64 = 0;
/** Deadlines before this have passed. Only a timer's tick closes its own instant. */
let openFrom: i64 = 0;
export let wake: i64 = 0;
export let wakePriority: i32 = 0;
/** Whether one of the entity's inputs is absent only because of a power cut: see staleness.ts. */
export let hasSuspended = false;
/** The earliest time of the daily rules that are due: see calendar.ts. */
export let firstDailyAt: i64 = 0;

export function beginInstant(time: i64, isTimer: bool): void {
  at = time;
  openFrom = time + <i64>isTimer;
  wake = NEVER;
  hasSuspended = false;
  firstDailyAt = NEVER;
  if (isCrowded()) wakePriority = 0;
}

export function noteDaily(time: i64): void {
  firstDailyAt = min(firstDailyAt, time);
}

export function noteSuspended(): void {
  hasSuspended = true;
}

/** For a signal that goes over its past again within a tick. It must come back. */
export function moveInstant(time: i64): void {
  at = time;
}

/**
 * Whether `deadline` has passed. If not, the entity ticks again then: each tick asks anew, so there is nothing to
 * cancel. `priority` is the asking rule's, from -32767 to 32767.
 */
export function hasPassed(deadline: i64, priority: i32): bool {
  if (deadline < openFrom) return true;
  if (isCrowded() && (deadline < wake || (deadline == wake && priority > wakePriority))) wakePriority = priority;
  if (deadline < wake) wake = deadline;
  return false;
}

/** The same for a deadline in world time, which late readings neither bring forward nor put off. */
export function hasWorldPassed(deadline: i64): bool {
  if (deadline <= word(NOW)) return true;
  // While a backlog is caught up with, the entity's clock outruns its lag. The tick that ends that asks again.
  hasPassed(deadline - get(LAG), 0);
  return false;
}

export function emit(kind: u32, code: u32, value: i64): void {
  if (RECURS) spend(EVENT_FUEL);
  logEvent(kind, code, handleOf(selected()), word(NOW) - at, value);
}
