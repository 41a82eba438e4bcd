// A command is an input that the pack's rules see for one pass of one tick. Its first operand says which it is.

import { COMMANDED } from "../abi/events";
import { CELL_BYTES } from "../abi/inputs";
import { wordOf } from "../log/cells";
import { hurry } from "../log/frame";
import { ABSENT } from "../math/fixed";
import { emit } from "./instant";

/** The first operand of the command that is being obeyed, or 0. Set and cleared within one input. */
let opened: usize = 0;

export function open(head: usize): void {
  opened = head + CELL_BYTES;
}

export function close(): void {
  opened = 0;
}

export function isOpen(command: u32): bool {
  return opened != 0 && <u32>wordOf(opened) == command;
}

/** A word of the open command's arguments. */
export function word(index: usize): i64 {
  return wordOf(opened + CELL_BYTES * (1 + index));
}

/** Someone waits to hear of it, so the frame goes out at once. */
export function announce(kind: u32, code: u32, value: i64): void {
  emit(kind, code, value);
  hurry();
}

export function acknowledge(command: u32): void {
  if (isOpen(command)) announce(COMMANDED, command, ABSENT);
}
