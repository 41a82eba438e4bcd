// The keys with which a server signs and encrypts. This runs apart, since it opens the vault.

import type { GroupKeys } from "../../airlock/groups.ts";
import { keyName, ownKey, signerIn, signingName } from "../../airlock/keys.ts";
import { withVault } from "../../airlock/vault.ts";
import { orixHome } from "../../base/home.ts";
import type { SiteSigner } from "../../plugins/checkpoints/checkpoints.ts";
import type { StoreLocation } from "../../store/open.ts";
import { type Enrolments, readEnrolments } from "./enrolment.ts";

export interface OwnKeys {
  signer: SiteSigner;
  groupKeys: GroupKeys;
  /** Changes when one of them is rotated. */
  versions: string;
}

export interface Keys {
  enrolments: Enrolments;
  own: OwnKeys;
  /** For one of several hubs: their store, and the key that seals what they share there, once it has been read. */
  hubs?: { location: StoreLocation; key?: Uint8Array };
}

/** All that a running server may have to take up from the vault. */
export async function readChanges({ enrolments, own, hubs }: Keys): Promise<Keys> {
  const key = hubs && (await (await import("./shared.ts")).shareKeys(hubs.location, hubs.key));
  const changed = await readOwnKeys({ groups: [...own.groupKeys.keys()], known: own.versions });
  return { enrolments: await readEnrolments(enrolments), own: changed ?? own, hubs: hubs && { ...hubs, key } };
}

/** Undefined if they are the `known` versions, so that a look which finds nothing new writes nothing. */
export function readOwnKeys({ groups, known }: { groups: string[]; known?: string }): Promise<OwnKeys | undefined> {
  return withVault(orixHome(), (vault) => {
    const names = [signingName, ...groups.map((group) => keyName("group", group))];
    const versions = (): string => names.map((name) => vault.contents.secrets.get(name)?.last).join();
    if (versions() === known) return undefined;
    const groupKeys = new Map(groups.map((group) => [group, [ownKey(vault, keyName("group", group))]]));
    return { signer: signerIn(vault), groupKeys, versions: versions() };
  });
}
