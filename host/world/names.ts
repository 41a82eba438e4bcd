// What entities are called. A name is the entity's key; a device's own may do without, and takes its log's name.

import type { EntityType, Field } from "../axion/schema.ts";
import { fromHex, utf8 } from "../base/bytes.ts";
import { OrixError } from "../base/errors.ts";
import { bytesToWords, readValue } from "./values.ts";
import type { World } from "./world.ts";

function keyOf(type: EntityType | undefined): Field | undefined {
  return type?.fields.find((field) => field.role === "key");
}

/** The words to set from `column` on, so that an entity has this name. */
export function encodeName(type: EntityType, name: string): { column: number; words: bigint[] } | undefined {
  const key = keyOf(type);
  if (!key || !("capacity" in key.type)) return undefined;
  const isUuid = key.type.kind === "uuid";
  const bytes = isUuid ? fromHex(name.replaceAll("-", "")) : utf8(name);
  if (isUuid && !/^[0-9a-f]{32}$/i.test(name.replaceAll("-", ""))) {
    throw new OrixError(`"${name}" is no UUID, as ${type.name}.${key.name} must be. Map another column to it.`);
  }
  if (bytes.length > key.type.capacity) {
    throw new OrixError(
      `The name "${name}" has ${bytes.length} bytes, and ${type.name}.${key.name} holds ${key.type.capacity}. ` +
        "Shorten it, or give the key a larger @capacity.",
    );
  }
  return { column: key.column, words: bytesToWords(bytes) };
}

/** An entity with no key is named by its slot, and no later entity is the same one. */
export function isSlotName(name: string): boolean {
  return /^#\d+\.\d+$/.test(name);
}

export class Names {
  private readonly logName: string;
  /** By index, with the handle that each was read for. */
  private readonly names: string[] = [];
  private readonly handles: number[] = [];

  constructor(logName: string) {
    this.logName = logName;
  }

  /** To be called when the key of the entity at `index` may have changed. */
  forget(index: number): void {
    if (index < this.handles.length) this.handles[index] = -1;
  }

  /** An entity's name stays known after it is destroyed, until its slot is used again. */
  of(world: World, handle: number): string {
    const index = handle >>> 8;
    if (this.handles[index] === handle) return this.names[index];
    const generation = handle & 255;
    const isCurrent = index < world.used && world.handleOf(index) === handle;
    const type = isCurrent ? world.schema.entities[world.typeOf(index)] : undefined;
    // Keys share their columns, so that of any type will do for an entity that is gone.
    const key = type ? keyOf(type) : isCurrent ? world.schema.entities.map(keyOf).find(Boolean) : undefined;
    const name = key ? readValue(key.type, (word) => world.get(index, key.column + word)) : null;
    const isOwn = index === world.schema.ownEntity && generation === 1;
    if (name === null) return isOwn ? this.logName : `#${index}.${generation}`;
    this.handles[index] = handle;
    this.names[index] = String(name);
    return String(name);
  }
}
