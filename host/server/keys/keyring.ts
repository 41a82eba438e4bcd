// The enrolled keys and the server's own. plugin.ts keeps them up to date while the server runs.

import { statSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { vaultPaths } from "../../airlock/public.ts";
import { orixHome } from "../../base/home.ts";
import { startSubprocess } from "../../base/subprocess.ts";
import type { StoreLocation } from "../../store/open.ts";
import type { Enrolments } from "./enrolment.ts";
import type { KeySet, SiteKeys } from "./site-keys.ts";

/** When the vault was last written. */
export function vaultStamp(): number | undefined {
  return statSync(vaultPaths(orixHome()).vault, { throwIfNoEntry: false })?.mtimeMs;
}

export class ServerKeyring {
  readonly keys = new Map<string, Uint8Array>();
  readonly groupKeys = new Map<string, Uint8Array[]>();
  siteKeys!: SiteKeys;
  private enrolments: Enrolments = new Map();
  private hubs: KeySet["hubs"];

  constructor(enrolments: Enrolments, siteKeys: SiteKeys) {
    this.update(enrolments, siteKeys);
  }

  /** When each enrolment's key was made. */
  get enrolled(): Map<string, string> {
    return new Map([...this.enrolments].map(([name, { since }]) => [name, since]));
  }

  /** True if a key has been replaced or revoked. */
  private update(enrolments: Enrolments, siteKeys: SiteKeys): boolean {
    this.siteKeys = siteKeys;
    for (const [group, keys] of siteKeys.groupKeys) this.groupKeys.set(group, keys);
    const isWithdrawn = [...this.enrolments].some(([name, { since }]) => enrolments.get(name)?.since !== since);
    this.enrolments = enrolments;
    this.keys.clear();
    for (const [name, { key }] of enrolments) this.keys.set(name, key);
    return isWithdrawn;
  }

  /** Takes up the changes to the vault, and to the keys that other hubs share. */
  async read(): Promise<{ isWithdrawn: boolean; isChanged: boolean }> {
    const worker = startSubprocess<typeof import("./site-keys.ts")>("server/keys/site-keys.js");
    const { enrolments, siteKeys, hubs } = this;
    const found = await worker.callOnce("readChanges", { enrolments, siteKeys, hubs });
    this.hubs = found.hubs;
    const isChanged = !isDeepStrictEqual([found.enrolments, found.siteKeys], [enrolments, siteKeys]);
    return { isWithdrawn: this.update(found.enrolments, found.siteKeys), isChanged };
  }

  /** From now on, its keys are those of all the hubs on this store. */
  async share(location: StoreLocation): Promise<void> {
    this.hubs = { location };
    await this.read();
  }
}
