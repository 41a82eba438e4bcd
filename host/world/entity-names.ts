// The names by which settings and commands refer to entities.

import { Names } from "./names.ts";
import type { World } from "./world.ts";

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
