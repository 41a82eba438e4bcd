// Gas for timers and messages: what one input may set off. Without it, `every 1ms` would turn a long silence into a hang.

import { OUT_OF_GAS } from "../abi/events";
import { USED } from "../abi/world";
import { logEvent } from "../log/frame";
import { count } from "../world/layout";
import { FUEL_BASE, FUEL_PER_ENTITY } from "../world/limits";

// Set anew for each input, so they need not be in the world.
let fuel: i64 = 0;
let isLogged = false;

export function refuel(): void {
  fuel = FUEL_BASE + FUEL_PER_ENTITY * count(USED);
  isLogged = false;
}

export function spend(ticks: i64): void {
  fuel -= ticks;
}

/** When to run what is due at `time`: then, or with no fuel left, once at the last instant before `limit`. */
export function affordable(time: i64, limit: i64): i64 {
  if (fuel > 0) return time;
  if (!isLogged) logEvent(OUT_OF_GAS, 0, 0, 0, limit - time);
  isLogged = true;
  return limit - 1;
}
