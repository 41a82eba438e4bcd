// The key that signs releases. It is not the one that signs checkpoints: that one may be rotated at any time, and this
// one's public half is in firmware.

import { orixHome } from "../base/home.ts";
import { ownKey } from "./keys.ts";
import { ownPrefix } from "./secrets.ts";
import { withVault } from "./vault.ts";
import type { Signer } from "./verifier.ts";

export const releaseName = `${ownPrefix}release`;

export function releaseKey(home: string = orixHome()): Promise<Signer> {
  return withVault(home, (vault) => ({ name: "orix/release", seed: ownKey(vault, releaseName) }));
}
