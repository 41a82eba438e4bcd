// Entities as systems know them: by the index of their slot, which is good for one run. Any number is safe to pass.

import { USED } from "../abi/world";
import { ABSENT, add, mul, ONE } from "../math/fixed";
import { MARKS } from "../pack/shape";
import { cellOf, getIn, getOf, setOf } from "../world/columns";
import { handleOf, isAlive, typeOf } from "../world/entities";
import { count, stride } from "../world/layout";
import * as refs from "../world/refs";
import { allowFor, burn } from "./gas";
import { spawnSoon, wake } from "./lifecycle";

export const NONE: i32 = -1;

function isSlot(entity: i32): bool {
  return <u32>entity < count(USED);
}

export function isOfType(entity: i32, type: i32): bool {
  return isSlot(entity) && typeOf(entity) == type;
}

export function hasMark(entity: i32, bit: i64): bool {
  return isSlot(entity) && (getOf(entity, MARKS) & bit) != 0;
}

export function refOf(entity: i32): i64 {
  return isSlot(entity) && isAlive(entity) ? <i64>handleOf(entity) : ABSENT;
}

export function entityOf(ref: i64): i32 {
  return refs.exists(ref) ? <i32>refs.indexOf(ref) : NONE;
}

/** NONE if the world is full. */
export function spawn(type: i32, ticks: bool): i32 {
  if (burn(1)) return NONE;
  const before = count(USED);
  const ref = spawnSoon(type, ticks);
  allowFor(count(USED) - before);
  return ref == ABSENT ? NONE : <i32>refs.indexOf(ref);
}

export function changeMark(entity: i32, bit: i64, isOn: bool): void {
  if (isSlot(entity) && isAlive(entity)) setOf(entity, MARKS, (getOf(entity, MARKS) & ~bit) | (isOn ? bit : 0));
}

/** Of the marks in `tested`, an entity that matches has just those in `wanted`. A free slot has none. */
export function matches(entity: i32, tested: i64, wanted: i64): bool {
  return isSlot(entity) && (getOf(entity, MARKS) & tested) == wanted;
}

export function matchesIn(row: usize, step: usize, tested: i64, wanted: i64): bool {
  return (getIn(row, step, MARKS) & tested) == wanted;
}

/** The first match after an entity, or after NONE. Each slot that is passed over costs gas. */
export function after(entity: i32, tested: i64, wanted: i64): i32 {
  for (let index = entity + 1; isSlot(index); index++) {
    if ((getOf(index, MARKS) & tested) == wanted) return index;
    if (burn(1)) break;
  }
  return NONE;
}

export function size(tested: i64, wanted: i64): i32 {
  let found = 0;
  for (let index = after(NONE, tested, wanted); index != NONE && !burn(1); index = after(index, tested, wanted))
    found++;
  return found;
}

export function wakeEach(tested: i64, wanted: i64): void {
  for (let index = 0; isSlot(index); index++) if (matches(index, tested, wanted)) wake(handleOf(index));
}

function addOne(index: i32, tested: i64, wanted: i64, to: i32, from: i32, words: i32, factor: i64): void {
  if (!matches(index, tested, wanted)) return;
  for (let word = 0; word < words; word++) {
    const step = getOf(index, from + word);
    setOf(index, to + word, add(getOf(index, to + word), factor == ONE ? step : mul(step, factor)));
  }
}

/**
 * Adds for two entities at a time, from `index` on, until it meets a pair that may be absent or overflow.
 * Returns the first entity that it left as it was.
 */
function addPairs(index: i32, tested: i64, wanted: i64, to: i32, from: i32, isDouble: bool): i32 {
  const marks = cellOf(0, MARKS);
  const target = cellOf(0, to);
  const source = cellOf(0, from);
  const next = stride();
  const testedTwice = i64x2.splat(tested);
  const wantedTwice = i64x2.splat(wanted);
  let offset = (<usize>index) << 3;
  for (const end = (<usize>(count(USED) & ~1)) << 3; offset < end; offset += 16) {
    const chosen = i64x2.eq(v128.and(v128.load(marks + offset), testedTwice), wantedTwice);
    const step = v128.and(v128.load(source + offset), chosen);
    const sum = i64x2.add(v128.load(target + offset), step);
    // While a step and its sum are within ±2⁶², whose top two bits agree, none of the three words is out of range.
    let risk = v128.or(v128.xor(step, i64x2.add(step, step)), v128.xor(sum, i64x2.add(sum, sum)));
    let secondSum = sum;
    if (isDouble) {
      const secondStep = v128.and(v128.load(source + next + offset), chosen);
      secondSum = i64x2.add(v128.load(target + next + offset), secondStep);
      risk = v128.or(risk, v128.xor(secondStep, i64x2.add(secondStep, secondStep)));
      risk = v128.or(risk, v128.xor(secondSum, i64x2.add(secondSum, secondSum)));
    }
    if (i64x2.bitmask(v128.and(risk, chosen))) break;
    v128.store(target + offset, sum);
    if (isDouble) v128.store(target + next + offset, secondSum);
  }
  return <i32>(offset >> 3);
}

/** `to += from × factor` in one or two adjoining columns, for every entity that matches. */
export function addColumns(tested: i64, wanted: i64, to: i32, from: i32, words: i32, factor: i64): void {
  if (burn(count(USED))) return;
  for (let index = 0; isSlot(index); index += 2) {
    if (!TINY && factor == ONE) index = inline.always(addPairs(index, tested, wanted, to, from, words == 2));
    addOne(index, tested, wanted, to, from, words, factor);
    addOne(index + 1, tested, wanted, to, from, words, factor);
  }
}
