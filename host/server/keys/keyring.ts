// The enrolled keys and the server's own, kept up to date while the server runs.

import { statSync, unwatchFile, watchFile } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { vaultPaths } from "../../airlock/public.ts";
import { orixHome } from "../../base/home.ts";
import { startSubprocess } from "../../base/subprocess.ts";
import type { OnNotice } from "../../runtime/notice.ts";
import type { StoreLocation } from "../../store/open.ts";
import { SHARE_RETRY_MS, VAULT_POLL_MS } from "../limits.ts";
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

  private async read(): Promise<{ isWithdrawn: boolean; isChanged: boolean }> {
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

  /** `stamp` is the vault's when the keys were read. `refresh` reads them at once. */
  watch(
    stamp: number | undefined,
    onWithdrawn: () => void,
    onChanged: () => void,
    onNotice: OnNotice,
  ): { refresh(): Promise<void>; stop(): void } {
    const { vault } = vaultPaths(orixHome());
    let reading = Promise.resolve();
    let isDue = false;
    let retry: NodeJS.Timeout | undefined;
    const read = async (): Promise<void> => {
      isDue = false;
      clearTimeout(retry);
      try {
        const { isWithdrawn, isChanged } = await this.read();
        if (isWithdrawn) onWithdrawn();
        if (isChanged) onChanged();
      } catch (error) {
        const reason = `${(error as Error).message} Enrolments stay as they were.`;
        onNotice({ kind: "failure", cause: "vault", subject: vault, reason });
        // It may be the database that failed, and a revocation must still reach the other hubs.
        if (this.hubs) retry = setTimeout(refresh, SHARE_RETRY_MS).unref();
      }
    };
    function refresh(): Promise<void> {
      if (!isDue) reading = reading.then(read);
      isDue = true;
      return reading;
    }
    const onChange = ({ size }: { size: number }): void => void (size && refresh());
    watchFile(vault, { interval: VAULT_POLL_MS }, onChange);
    if (vaultStamp() !== stamp) void refresh();
    return {
      refresh,
      stop(): void {
        clearTimeout(retry);
        unwatchFile(vault, onChange);
      },
    };
  }
}
