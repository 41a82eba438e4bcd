// Where the vault lives, and the little that can be read without opening it. Nothing heavy is imported here.

import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { OrixError } from "../base/errors.ts";
import { orixHome } from "../base/home.ts";

/** The version of every file in the vault's folder. */
export const format = 1;

/** A shared secret waits in the vault under this, and the hash of the claim that redeems it. */
export const offerPrefix = "orix/share/";

export interface VaultPaths {
  folder: string;
  identity: string;
  vault: string;
  audit: string;
  public: string;
}

export function vaultPaths(home: string): VaultPaths {
  const folder = join(home, "airlock");
  return {
    folder,
    identity: join(folder, "identity"),
    vault: join(folder, "vault.age"),
    audit: join(folder, "audit.log"),
    public: join(folder, "public.json"),
  };
}

function readListed(home: string): { keys: string[]; offers?: string[] } {
  const paths = vaultPaths(home);
  if (!existsSync(paths.vault) || !existsSync(paths.public)) return { keys: [] };
  try {
    const listed = JSON.parse(readFileSync(paths.public, "utf8"));
    if (listed.format === format && listed.keys.every((key: unknown) => typeof key === "string")) return listed;
  } catch {
    // Whatever is wrong with the file, the remedy is the same.
  }
  throw new OrixError(`${paths.public} is damaged. Run "orix airlock list", which writes it again from the vault.`);
}

/** The user's own verifier keys, the current one first. Needs no password, and creates nothing. */
export function ownPublicKeys(home: string = orixHome()): string[] {
  return readListed(home).keys;
}

/** Whether it is worth opening the vault for the claim that has this hash. */
export function isOffered(claimHash: string, home: string = orixHome()): boolean {
  return readListed(home).offers?.includes(offerPrefix + claimHash) ?? false;
}
