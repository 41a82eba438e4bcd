// The built-in command that holds an output at a value for a time. Conditions, signals and the outside see that value.
// The rules' own is kept aside, and put back for their actions alone, so it is up to date when the override ends.
//
// An override's first column is ABSENT, or twice the world time of its end, plus 1 if it is forced. The rest hold
// whichever value the output does not. The command has the same form, with its length in place of its end.

import { OVERRIDDEN, RELEASED } from "../abi/events";
import { NOW } from "../abi/world";
import { ABSENT, isAbsent } from "../math/fixed";
import { get, set } from "../world/columns";
import { word } from "../world/layout";
import * as commands from "./commands";
import { hasWorldPassed } from "./instant";

/** Takes the open command, whose value the pack then puts aside. */
export function begin(command: u32, column: i32): void {
  set(column, 2 * word(NOW) + commands.word(0));
  if (commands.word(0)) commands.announce(OVERRIDDEN, command, commands.word(1));
}

/**
 * `trouble` is 1 while an input that drives the output is absent, which ends an override that is not forced, and 2
 * while the entity lacks the output's component, which ends any.
 */
export function expire(command: u32, column: i32, trouble: i32): void {
  const terms = get(column);
  if (isAbsent(terms) || (trouble <= (<i32>terms & 1) && !hasWorldPassed(terms >> 1))) return;
  set(column, ABSENT);
  commands.announce(RELEASED, command, ABSENT);
}

/** Changes one word of the two values over, if there is an override. It goes before and after a pass's actions. */
export function swap(column: i32, aside: i32, output: i32): void {
  if (isAbsent(get(column))) return;
  const value = get(output);
  set(output, get(aside));
  set(aside, value);
}
