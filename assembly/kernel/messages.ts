// A message arrives 1 ms after it is sent, before the timers of that instant, and gives its target a tick.

import { NOW } from "../abi/world";
import { select, selected } from "../world/columns";
import { handleOf, typeOf } from "../world/entities";
import * as layout from "../world/layout";
import { DUE, dropMail, growMail, mailCount, mailWord, ORIGIN, PAYLOAD, setMailWord, TARGET } from "../world/mail";
import { exists, indexOf, slots } from "../world/refs";
import { emit, NO_ROOM } from "./instant";
import { tickNow } from "./tick";

/** The code of a NO_ROOM event. */
const FOR_MESSAGE: u32 = 1;

// The message that is being delivered. Kinds count from 1.
let current: u32 = 0;
let openKind: i32 = 0;

export function everyOne(type: i32): i64 {
  return -type;
}

/** Whether the message is on its way, and `put` may fill it. */
export function post(kind: i32, target: i64): bool {
  if (!(<i32>target)) return false;
  if (!growMail()) {
    emit(NO_ROOM, FOR_MESSAGE, kind);
    return false;
  }
  const message = mailCount() - 1;
  setMailWord(message, DUE, layout.word(NOW) + 1);
  setMailWord(message, ORIGIN, ((<i64>kind) << 32) | handleOf(selected()));
  setMailWord(message, TARGET, target);
  return true;
}

export function put(index: i32, value: i64): void {
  setMailWord(mailCount() - 1, PAYLOAD + index, value);
}

export function isOpen(kind: i32): bool {
  return kind == openKind;
}

export function close(): void {
  openKind = 0;
}

export function word(index: i32): i64 {
  return mailWord(current, PAYLOAD + index);
}

export function sender(): i64 {
  return <u32>mailWord(current, ORIGIN);
}

function deliverTo(index: u32): void {
  select(index);
  openKind = <i32>(mailWord(current, ORIGIN) >> 32);
  tickNow();
  close();
}

export function deliverDue(): void {
  for (current = 0; current < mailCount() && mailWord(current, DUE) <= layout.word(NOW); current++) {
    const target = mailWord(current, TARGET);
    if (target > 0 && exists(target)) deliverTo(indexOf(target));
    for (let index = 0, end = target < 0 ? slots() : 0; index < end; index++) {
      if (typeOf(index) == -target && handleOf(index) != sender()) deliverTo(index);
    }
  }
  dropMail(current);
}
