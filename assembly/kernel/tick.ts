// A tick is one pass over the selected entity at one instant. It happens only when something arrives or is due.

import { SATURATION } from "../abi/events";
import { LAG, NOW, ORDER, SATURATED, TICKS, WAKE } from "../abi/world";
import { takeSaturated } from "../math/fixed";
import { evaluate, initialise, withdraw } from "../pack/logic";
import { MESSAGE_WORDS, RECURS } from "../pack/shape";
import { get, select, selected, set } from "../world/columns";
import { create, destroy, handleOf, isAlive, typeOf } from "../world/entities";
import { isCrowded, MORTAL, setWord, word } from "../world/layout";
import { DUE, dropMail, mailCount, mailTime, mailWord, ORIGIN, TARGET } from "../world/mail";
import { exists, indexOf, slots } from "../world/refs";
import { firstEntity, firstTimeBefore, reschedule } from "../world/timers";
import { affordable, refuel, spend } from "./fuel";
import { beginInstant, emit, wake, wakePriority } from "./instant";
import * as messages from "./messages";

export function tick(time: i64, isTimer: bool): void {
  beginInstant(time, isTimer);
  if (RECURS) spend(1);
  const ticks = word(TICKS) + 1;
  setWord(TICKS, ticks);
  evaluate(typeOf(selected()));

  // Logged when it starts, not for as long as it lasts.
  const saturated = takeSaturated();
  if (saturated && !(<i32>get(SATURATED))) emit(SATURATION, 0, 0);
  set(SATURATED, <i64>saturated);

  if (MORTAL && !isAlive(selected())) return;
  if (isCrowded()) {
    // Higher priorities sort first; then the timer that was set first.
    const rank = <i64>-wakePriority;
    if (wake != get(WAKE) || rank != get(ORDER) >> 48) set(ORDER, (rank << 48) | ticks);
  }
  set(WAKE, wake);
  if (isCrowded() || !TINY) reschedule(selected());
}

/** A tick for something other than a reading or a timer, which leaves the entity's clock as far behind as it is. */
export function tickNow(): void {
  tick(word(NOW) - get(LAG), false);
}

/** Makes and selects an entity with its defaults. It has had no tick yet. */
export function spawn(type: i32): bool {
  if (!create(type)) return false;
  initialise(type);
  return true;
}

/** Destroys the selected entity, after clearing its alarms and taking its part out of the world's aggregates. */
export function retire(): void {
  withdraw(typeOf(selected()));
  destroy();
}

function deliver(message: u32, index: u32): void {
  select(index);
  messages.open(message);
  tickNow();
  messages.close();
}

function deliverDue(): void {
  let message: u32 = 0;
  for (; message < mailCount() && mailWord(message, DUE) <= word(NOW); message++) {
    const target = mailWord(message, TARGET);
    const sender = <u32>mailWord(message, ORIGIN);
    if (target > 0 && exists(target)) deliver(message, indexOf(target));
    for (let index = 0, end = target < 0 ? slots() : 0; index < end; index++) {
      if (typeOf(index) == -target && handleOf(index) != sender) deliver(message, index);
    }
  }
  dropMail(message);
}

/** The time of the first timer or message, if that is before `limit`; else `limit`. */
export function firstDueBefore(limit: i64): i64 {
  return firstTimeBefore(MESSAGE_WORDS ? min(mailTime(), limit) : limit);
}

export function fireTimersBefore(limit: i64): void {
  if (RECURS) refuel();
  for (let due = firstDueBefore(limit); due < limit; due = firstDueBefore(limit)) {
    const time = RECURS ? affordable(due, limit) : due;
    setWord(NOW, time);
    if (MESSAGE_WORDS && mailTime() == due) deliverDue();
    else {
      select(firstEntity());
      tick(get(WAKE) + (time - due), true);
    }
  }
}

/** In a backlog, the selected entity's deadlines between one reading and the next pass on the readings' own times. */
export function catchUpTo(time: i64): void {
  while (isAlive(selected()) && get(WAKE) < time) tick(RECURS ? affordable(get(WAKE), time) : get(WAKE), true);
}
