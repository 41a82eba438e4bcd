// The enrolled keys and the server's own. plugin.ts keeps them up to date while the server runs.

import { statSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { vaultPaths } from "../../airlock/public.ts";
import { orixHome } from "../../base/home.ts";
import { startSubprocess } from "../../base/subprocess.ts";
import type { StoreLocation } from "../../store/open.ts";
import type { Enrolments } from "./enrolment.ts";
import type { Keys, OwnKeys } from "./own.ts";

/** When the vault was last written. */
export function vaultStamp(): number | undefined {
  return statSync(vaultPaths(orixHome()).vault, { throwIfNoEntry: false })?.mtimeMs;
}

export class Keyring {
  readonly keys = new Map<string, Uint8Array>();
  readonly groupKeys = new Map<string, Uint8Array[]>();
  own!: OwnKeys;
  private enrolments: Enrolments = new Map();
  private hubs: Keys["hubs"];

  constructor(enrolments: Enrolments, own: OwnKeys) {
    this.update(enrolments, own);
  }

  /** When each enrolment's key was made. */
  get enrolled(): Map<string, string> {
    return new Map([...this.enrolments].map(([name, { since }]) => [name, since]));
  }

  /** True if a key has been replaced or revoked. */
  private update(enrolments: Enrolments, own: OwnKeys): boolean {
    this.own = own;
    for (const [group, keys] of own.groupKeys) this.groupKeys.set(group, keys);
    const isWithdrawn = [...this.enrolments].some(([name, { since }]) => enrolments.get(name)?.since !== since);
    this.enrolments = enrolments;
    this.keys.clear();
    for (const [name, { key }] of enrolments) this.keys.set(name, key);
    return isWithdrawn;
  }

  /** Takes up the changes to the vault, and to the keys that other hubs share. */
  async read(): Promise<{ isWithdrawn: boolean; isChanged: boolean }> {
    const worker = startSubprocess<typeof import("./own.ts")>("server/keys/own.js");
    const { enrolments, own, hubs } = this;
    const found = await worker.callOnce("readChanges", { enrolments, own, hubs });
    this.hubs = found.hubs;
    const isChanged = !isDeepStrictEqual([found.enrolments, found.own], [enrolments, own]);
    return { isWithdrawn: this.update(found.enrolments, found.own), isChanged };
  }

  /** From now on, its keys are those of all the hubs on this store. */
  async share(location: StoreLocation): Promise<void> {
    this.hubs = { location };
    await this.read();
  }
}
