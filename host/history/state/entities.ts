// Finds what the user has named, or says what there is.

import { suggest } from "../../axion/syntax/place.ts";
import { UsageError } from "../../base/errors.ts";
import { encodeName, Names } from "../../world/names.ts";
import type { World } from "../../world/world.ts";

export function unknownName(what: string, name: string, known: Iterable<string>): UsageError {
  return new UsageError(`There is no ${what} ${JSON.stringify(name)}. ${suggest(name, known, "Check its name.")}`);
}

/** The index of each live entity, by its name. */
function entitiesOf(world: World, log: string): Map<string, number> {
  const names = new Names(log);
  const found = new Map<string, number>();
  for (let entity = 0; entity < world.used; entity++) {
    if (world.typeOf(entity) >= 0) found.set(names.of(world, world.handleOf(entity)), entity);
  }
  return found;
}

/** Finds a name in the key's columns, without spelling out every other. */
export function findByKey(world: World, name: string): number | undefined {
  for (const [index, type] of world.schema.entities.entries()) {
    let key: ReturnType<typeof encodeName>;
    try {
      key = encodeName(type, name);
    } catch {
      // No entity of this type can have that name.
    }
    if (!key?.words.length) continue;
    const wanted = new Int32Array(BigInt64Array.from(key.words).buffer);
    const columns = key.words.map((_, word) => world.column(key.column + word));
    const names = new Names("");
    for (let entity = world.used - 1; entity >= 0; entity--) {
      let half = 0;
      while (half < wanted.length && columns[half >> 1][2 * entity + (half & 1)] === wanted[half]) half++;
      if (half === wanted.length && world.typeOf(entity) === index && names.of(world, world.handleOf(entity)) === name)
        return entity;
    }
  }
  return undefined;
}

export function findEntity(world: World, log: string, name: string): number | undefined {
  return findByKey(world, name) ?? entitiesOf(world, log).get(name);
}

/** The live entities, or only the one of this name if there is one. */
export function entitiesFor(world: World, log: string, name: string | undefined): Map<string, number> {
  const index = name === undefined ? undefined : findByKey(world, name);
  return index === undefined ? entitiesOf(world, log) : new Map([[name!, index]]);
}

/** The one with this name, or with no name the only one. `when` says when `entities` were all that there were. */
export function pickEntity<Entity>(
  entities: Map<string, Entity>,
  name: string | undefined,
  when: string,
): [string, Entity] {
  const names = [...entities.keys()];
  if (names.length === 0) throw new UsageError(`There is no entity ${when}. Give another time.`);
  if (name === undefined && names.length > 1) {
    throw new UsageError(
      `There are ${names.length} entities ${when}, such as ${JSON.stringify(names[0])}. Name one with --entity.`,
    );
  }
  const key = name ?? names[0];
  if (!entities.has(key)) throw unknownName(`entity ${when} called`, key, names);
  return [key, entities.get(key)!];
}
