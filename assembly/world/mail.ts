// Messages in flight, in the order of sending, which is also the order of arrival.
// Each slot in use lends its last columns to the queue, so the queue grows with the world and is part of its state.

import { GLOBAL_WORDS, USED } from "../abi/world";
import { COLUMNS, MESSAGE_WORDS, MESSAGES_PER_ENTITY } from "../pack/shape";
import { cellOf } from "./columns";
import { count, setCount } from "./layout";
import { NEVER } from "./limits";

// The words of a message.
export const DUE: i32 = 0;
/** Its kind, above its sender's handle. */
export const ORIGIN: i32 = 1;
/** A handle, or the negation of an entity type. */
export const TARGET: i32 = 2;
export const PAYLOAD: i32 = 3;

export const FIRST_MAIL_COLUMN: i32 = COLUMNS - MESSAGES_PER_ENTITY * MESSAGE_WORDS;
const PER_ENTITY: u32 = MESSAGES_PER_ENTITY ? MESSAGES_PER_ENTITY : 1;

function addressIn(message: u32, word: i32): usize {
  return cellOf(message / PER_ENTITY, FIRST_MAIL_COLUMN + MESSAGE_WORDS * (message % PER_ENTITY) + word);
}

export function mailWord(message: u32, word: i32): i64 {
  return load<i64>(addressIn(message, word));
}

export function setMailWord(message: u32, word: i32, value: i64): void {
  store<i64>(addressIn(message, word), value);
}

export function mailCount(): u32 {
  return count(GLOBAL_WORDS);
}

/** Makes room for one more message, which is then the last. */
export function growMail(): bool {
  const hasRoom = mailCount() < PER_ENTITY * count(USED);
  if (hasRoom) setCount(GLOBAL_WORDS, mailCount() + 1);
  return hasRoom;
}

export function dropMail(messages: u32): void {
  setCount(GLOBAL_WORDS, mailCount() - messages);
  for (let message: u32 = 0; message < mailCount(); message++) {
    for (let word = 0; word < MESSAGE_WORDS; word++) setMailWord(message, word, mailWord(message + messages, word));
  }
}

export function mailTime(): i64 {
  return mailCount() ? mailWord(0, DUE) : NEVER;
}
