import { SEED, TICKS, USED } from "../abi/world";
import { isAbsent, ONE } from "../math/fixed";
import { randomInt, seedRandom } from "../math/random";
import { selected } from "../world/columns";
import { handleOf } from "../world/entities";
import { count, word } from "../world/layout";

/** Each rule and system draws from its own stream, so a draw added to one leaves the others' as they were. */
export function startStream(stage: u32): void {
  // Globals get their defaults before there is an entity.
  seedRandom(word(SEED), count(USED) ? handleOf(selected()) : 0, stage, word(TICKS));
}

export function chance(probability: i64): i64 {
  return isAbsent(probability) ? probability : <i64>(randomInt(0, ONE - 1) < probability);
}
