// Gas for systems. The compiler puts `burn` at the head of every function and loop body in their source, so both
// builds count alike. Once it has run out, each of those returns and every accessor refuses to write.

import { OUT_OF_GAS } from "../abi/events";
import { USED } from "../abi/world";
import { GLOBALS } from "../pack/shape";
import { count } from "../world/layout";
import { GAS_BASE, GAS_PER_ENTITY, GAS_PER_FUEL_LOG2, GAS_PER_WORLD_WORD } from "../world/limits";
import { spend } from "./fuel";
import { emit } from "./instant";

// Set anew for each run, so they need not be in the world.
let given: i64 = 0;
let left: i64 = 0;

export function begin(): void {
  given = GAS_BASE + GAS_PER_ENTITY * count(USED) + GAS_PER_WORLD_WORD * GLOBALS;
  left = given;
}

/** Whether the system must stop. */
export function burn(amount: i32): bool {
  left -= amount;
  return left < 0;
}

/** A system that makes the world larger gets the gas that it would have had in that world. */
export function allowFor(entities: i32): void {
  given += GAS_PER_ENTITY * entities;
  left += GAS_PER_ENTITY * entities;
}

export function isLeft(): bool {
  return left >= 0;
}

/** `code` is 1 + the system's index in the schema. */
export function end(code: u32): void {
  spend((given - left) >> GAS_PER_FUEL_LOG2);
  if (left < 0) emit(OUT_OF_GAS, code, 0);
}
