// The keys with which a server signs and encrypts. This runs in a subprocess, since it opens the vault.

import type { GroupKeys } from "../../airlock/groups.ts";
import { keyName, ownKey, signerIn, signingName } from "../../airlock/keys.ts";
import { withVault } from "../../airlock/vault.ts";
import { orixHome } from "../../base/home.ts";
import type { SiteSigner } from "../../plugins/checkpoints/checkpoints.ts";
import type { StoreLocation } from "../../store/open.ts";
import { type Enrolments, readEnrolments } from "./enrolment.ts";

export interface SiteKeys {
  signer: SiteSigner;
  groupKeys: GroupKeys;
  /** Changes when one of them is rotated. */
  versions: string;
}

export interface KeySet {
  enrolments: Enrolments;
  siteKeys: SiteKeys;
  /** For one of several hubs: their store, and the key that seals what they share there, once it has been read. */
  hubs?: { location: StoreLocation; key?: Uint8Array };
}

/** All that a running server may have to take up from the vault. */
export async function readChanges({ enrolments, siteKeys, hubs }: KeySet): Promise<KeySet> {
  const key = hubs && (await (await import("./hub-keys.ts")).shareKeys(hubs.location, hubs.key));
  const changed = await readSiteKeys({ groups: [...siteKeys.groupKeys.keys()], known: siteKeys.versions });
  return {
    enrolments: await readEnrolments(enrolments),
    siteKeys: changed ?? siteKeys,
    hubs: hubs && { ...hubs, key },
  };
}

/** Undefined if they are the `known` versions, so that a check which finds no change adds nothing to the audit log. */
export function readSiteKeys({ groups, known }: { groups: string[]; known?: string }): Promise<SiteKeys | undefined> {
  return withVault(orixHome(), (vault) => {
    const names = [signingName, ...groups.map((group) => keyName("group", group))];
    const versions = (): string => names.map((name) => vault.contents.secrets.get(name)?.last).join();
    if (versions() === known) return undefined;
    const groupKeys = new Map(groups.map((group) => [group, [ownKey(vault, keyName("group", group))]]));
    return { signer: signerIn(vault), groupKeys, versions: versions() };
  });
}
