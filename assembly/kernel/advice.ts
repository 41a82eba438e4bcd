// A rule's question to an adviser. Its first column is the world time at which it lapses, or ABSENT while none is
// open, and the question follows. An answer is an input, opened like a command: it names its question and that time.

import { ANSWERED, ASKED, UNANSWERED } from "../abi/events";
import { NOW } from "../abi/world";
import { ABSENT, isAbsent } from "../math/fixed";
import { COMMANDS } from "../pack/shape";
import { get, set } from "../world/columns";
import { word } from "../world/layout";
import * as commands from "./commands";
import { hasWorldPassed } from "./instant";

// What `settle` finds.
export const WAITING: i32 = 0;
export const ANSWER: i32 = 1;
export const FALLBACK: i32 = 2;

/** The first of the causes of a fallback. The others are the host's, and come in the input in place of its 0. */
const LATE: i64 = 1;

/** Whether it has asked, which it does not while an earlier question is open. The pack then writes the question. */
export function ask(index: u32, column: i32, withinMs: i64): bool {
  if (!isAbsent(get(column))) return false;
  set(column, word(NOW) + withinMs);
  hasWorldPassed(get(column));
  commands.announce(ASKED, index, ABSENT);
  return true;
}

/** Closes the question, if its time is up or this tick brings its answer. No answer reaches a device. */
export function settle(index: u32, column: i32): i32 {
  const deadline = get(column);
  if (isAbsent(deadline)) return WAITING;
  const isAnswer = !TINY && commands.isOpen(COMMANDS + index) && commands.word(0) == deadline;
  if (deadline > word(NOW) && !isAnswer) {
    hasWorldPassed(deadline);
    return WAITING;
  }
  const cause = isAnswer && deadline > word(NOW) ? commands.word(1) : LATE;
  set(column, ABSENT);
  commands.announce(cause ? UNANSWERED : ANSWERED, index, cause ? cause : ABSENT);
  return cause ? FALLBACK : ANSWER;
}
