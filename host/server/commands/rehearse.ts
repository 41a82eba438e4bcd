// For `orix serve --check`: opens each stored world as a start would, and commits nothing.

import { statSync } from "node:fs";
import { emptyCommit } from "../../runtime/committer.ts";
import { LiveWorld } from "../../runtime/gateway/live-world.ts";
import { Packs } from "../../runtime/packs.ts";
import { openStore } from "../../store/open.ts";
import type { Store } from "../../store/store.ts";
import { systemClock } from "../../sync/link.ts";
import { locationOf } from "../config/place.ts";
import type { Prepared } from "../config/prepare.ts";
import { Keyring } from "../keys/keyring.ts";

/** Throws the refusal that a start would. If the store cannot be read, it says what was not checked. */
export async function rehearse({ config, worlds, enrolments, own }: Prepared): Promise<string | undefined> {
  const location = locationOf(config);
  let store: Store;
  try {
    if ("path" in location && !statSync(location.path, { throwIfNoEntry: false })) return undefined;
    store = { ...(await openStore(location, { isSnapshot: true })), saveBundle: async () => {} };
  } catch (error) {
    return `Whether its packs can take over the stored worlds was not checked: ${(error as Error).message}`;
  }
  const { groupKeys } = new Keyring(enrolments, own);
  const parts = { store, groupKeys, packs: new Packs(store), clock: systemClock, watchers: [], isRestored: false };
  try {
    for (const plan of worlds) {
      await new LiveWorld(plan, { ...parts, commit: emptyCommit, seed: () => 0n, onNotice: () => {} }).open();
    }
    return undefined;
  } finally {
    await store.close();
  }
}
