// A message arrives 1 ms after it is sent, before the timers of that instant, and gives its target a tick.

import { NO_ROOM } from "../abi/events";
import { NOW } from "../abi/world";
import { selected } from "../world/columns";
import { handleOf } from "../world/entities";
import * as layout from "../world/layout";
import { DUE, growMail, mailCount, mailWord, ORIGIN, PAYLOAD, setMailWord, TARGET } from "../world/mail";
import { emit } from "./instant";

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

/** Opens the message at this place in the queue, for one tick of its target. */
export function open(message: u32): void {
  current = message;
  openKind = <i32>(mailWord(message, ORIGIN) >> 32);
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
