// Decrypts the `@encrypted` groups that a token has, and withholds the others.

import type { GroupKeys } from "../../airlock/groups.ts";
import type { Field } from "../../axion/schema.ts";
import { startSubprocess } from "../../base/subprocess.ts";
import { decryptField } from "../../world/encrypted.ts";
import type { Value } from "../../world/values.ts";
import { GROUP_KEYS_MS } from "./limits.ts";

/** Undefined for a value that the token may not read. */
export type Reveal = (field: Field, value: Value) => Value | undefined;

type Keys = typeof import("../../airlock/keys.ts");

export function revealer(): (groups: string[]) => Promise<Reveal> {
  const held = new Map<string, Promise<GroupKeys>>();
  function keysOf(groups: string[]): Promise<GroupKeys> {
    const key = JSON.stringify(groups);
    if (!held.has(key)) {
      held.set(key, startSubprocess<Keys>("airlock/keys.js").callOnce("heldGroupKeys", groups));
      setTimeout(() => held.delete(key), GROUP_KEYS_MS).unref();
    }
    return held.get(key)!;
  }
  return async (groups) => {
    const keys: GroupKeys = groups.length ? await keysOf(groups) : new Map();
    return (field, value) => decryptField(field, value, keys);
  };
}
