// Entities as rules know them: by a word that holds a handle, or ABSENT. One that is gone reads as absent.

import { USED } from "../abi/world";
import { ABSENT } from "../math/fixed";
import { getOf, select, selected } from "./columns";
import * as entities from "./entities";
import { count } from "./layout";

let indexBefore: u32 = 0;

export function indexOf(ref: i64): u32 {
  return <u32>ref >>> 8;
}

export function self(): i64 {
  return entities.handleOf(selected());
}

export function exists(ref: i64): bool {
  // The low half of ABSENT is 0, which is no handle.
  return entities.exists(<u32>ref);
}

export function ofType(ref: i64, type: i32): i64 {
  return exists(ref) && entities.typeOf(indexOf(ref)) == type ? ref : ABSENT;
}

/** The type is checked too, since a handle comes round again after 255 generations. */
export function peek(ref: i64, type: i32, column: i32): i64 {
  return ofType(ref, type) == ABSENT ? ABSENT : getOf(indexOf(ref), column);
}

export function slots(): i32 {
  return count(USED);
}

export function inSlot(index: i32, type: i32): i64 {
  return entities.typeOf(index) == type ? <i64>entities.handleOf(index) : ABSENT;
}

/** Selects an entity until `leave`. Visits do not nest. */
export function visit(index: u32): void {
  indexBefore = selected();
  select(index);
}

/** Visits the entity, if it exists. */
export function enter(ref: i64): bool {
  const isThere = exists(ref);
  if (isThere) visit(indexOf(ref));
  return isThere;
}

export function leave(): void {
  select(indexBefore);
}
