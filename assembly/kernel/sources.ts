// Counts the entities whose inputs drive another entity's output, so that one test of one word says whether the
// output's rules can tell. A count has the sources whose inputs are all present in its low half, and the others in
// its high half. Each source keeps its own share in `column`, so a change is one step in a world of any size.

import { ABSENT } from "../math/fixed";
import { get, getOf, set, setOf } from "../world/columns";
import { read, write } from "../world/globals";
import { indexOf, ofType } from "../world/refs";
import { wake } from "./lifecycle";

/** Columns start ABSENT, which counts as zero. */
function counted(word: i64): i64 {
  return word & ~ABSENT;
}

export function share(isSource: bool, lacksInput: bool): i64 {
  return isSource ? (lacksInput ? 1 << 32 : 1) : 0;
}

/** Whether a source lacks an input. */
export function hasLacking(count: i64): bool {
  return counted(count) >> 32 != 0;
}

/** Whether there is no source at all, or one that lacks an input. */
export function isBlind(count: i64): bool {
  return <u64>(counted(count) - 1) >= u32.MAX_VALUE;
}

/** Keeps the count in one of the world's words. */
export function tellWorld(global: i32, column: i32, share: i64): void {
  write(global, read(global) + share - counted(get(column)));
  set(column, share);
}

function addTo(target: i64, type: i32, count: i32, amount: i64): void {
  if (!amount || ofType(target, type) == ABSENT) return;
  setOf(indexOf(target), count, getOf(indexOf(target), count) + amount);
}

/** Keeps the count in a column of the entity that this one sends to. The column after `column` remembers which. */
export function tellTarget(target: i64, type: i32, count: i32, column: i32, share: i64): void {
  const before = get(column + 1);
  if (ofType(target, type) == ABSENT) share = 0;
  if (target == before && share == get(column)) return;
  addTo(before, type, count, -counted(get(column)));
  addTo(target, type, count, share);
  wake(before);
  wake(target);
  set(column, share);
  set(column + 1, target);
}
