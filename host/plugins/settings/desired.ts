// From the edits that stand to the word that an entity should have; and what an edit calls an entity.

import type { Setting } from "../../axion/schema.ts";
import { Names } from "../../world/names.ts";
import { fullName, settingWord } from "../../world/settings.ts";
import type { World } from "../../world/world.ts";
import { editsAt, type Registers } from "./edits.ts";
import type { Edit } from "./entries.ts";

/** A device's own entity may take its log's name, which differs from site to site, so here it has none. */
export function entityNamer(world: World): (index: number) => string {
  const names = new Names("");
  return (index) => names.of(world, world.handleOf(index)) || (world.schema.deviceCapacity > 1 ? `#${index}.1` : "");
}

/** The live entities' indexes, by name. */
export function entitiesOf(world: World): Map<string, number> {
  const nameOf = entityNamer(world);
  const found = new Map<string, number>();
  for (let index = 0; index < world.used; index++) if (world.typeOf(index) >= 0) found.set(nameOf(index), index);
  return found;
}

export interface Desire {
  word: bigint;
  edit: Edit;
}

/**
 * An entity's own value, or else its world's, or else the pack's default. Undefined if nobody has ever edited it.
 * A value that the pack cannot take, as it was meant for another version, counts as taken away.
 */
export function desireOf(registers: Registers, entity: string, setting: Setting): Desire | undefined {
  const winners = [entity, ""].flatMap((level) => editsAt(registers, level, fullName(setting)).slice(0, 1));
  for (const edit of winners) {
    const word = edit.value === null ? undefined : settingWord(setting, edit.value);
    if (word !== undefined) return { word, edit };
  }
  return winners.length ? { word: BigInt(setting.defaultWord), edit: winners[0] } : undefined;
}
