// Brings this hub's vault and its store's sealed keys up to date with each other.
// This runs in a subprocess, since it opens the vault.

import { hubsKey, mergeKeys } from "../../airlock/hubs.ts";
import { withVault } from "../../airlock/vault.ts";
import { OrixError } from "../../base/errors.ts";
import { orixHome } from "../../base/home.ts";
import { KEYS_SIGNAL, offerKeys, readKeys } from "../../store/keys.ts";
import { type StoreLocation, withStore } from "../../store/open.ts";
import { signal } from "../../store/signals.ts";

/** Gives the key that encrypts what the hubs share. With it as `known`, a check that finds no change writes nothing. */
export function shareKeys(location: StoreLocation, known: Uint8Array | undefined): Promise<Uint8Array> {
  return withStore(location, async (store) => {
    for (let key = known; ; ) {
      const shared = await readKeys(store);
      const offered = await withVault(orixHome(), (vault) => {
        key ??= hubsKey(vault);
        const newer = mergeKeys(vault, key, shared);
        if (newer) return newer;
        throw new OrixError(
          `The hubs on this store have another vault than the one in ${orixHome()}. Put a copy of theirs in its place.`,
        );
      });
      if (offered.length === 0) return key!;
      // In one order, so that two hubs cannot each wait for the other. Another may come first, so read them again.
      await store.commit([], [offerKeys(offered.sort((a, b) => (a.name < b.name ? -1 : 1))), signal(KEYS_SIGNAL)]);
    }
  });
}
