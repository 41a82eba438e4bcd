// The world's own words: globals, grids and summaries. Changes are counted, so that those who watch can be woken.

import { GLOBAL_WORDS } from "../abi/world";
import { addressOf } from "./layout";

// Only differences within one tick matter, so these need not be in the world.
let changeCount: u32 = 0;
let countWhenTaken: u32 = 0;

export function address(index: i32): usize {
  return addressOf(GLOBAL_WORDS) + 8 * index;
}

export function read(index: i32): i64 {
  return load<i64>(address(index));
}

export function write(index: i32, value: i64): void {
  if (value != read(index)) touch();
  store<i64>(address(index), value);
}

export function touch(): void {
  changeCount++;
}

export function changes(): i64 {
  return changeCount;
}

export function takeChanged(): bool {
  const hasChanged = changeCount != countWhenTaken;
  countWhenTaken = changeCount;
  return hasChanged;
}
