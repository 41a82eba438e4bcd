// Moving the vault to a new identity. A new password always comes with one, or an old copy of the identity file would
// go on opening every later vault.

import { generateX25519Identity } from "age-encryption";
import { OrixError } from "../base/errors.ts";
import { orixHome } from "../base/home.ts";
import { encodeIdentities } from "./identity.ts";
import { commit, type OpenVault, withVault } from "./vault.ts";

/** At every step the identity file on disk opens the vault on disk, so a crash loses nothing. */
async function rekey(vault: OpenVault, action: "rotate" | "password", password: string | undefined): Promise<void> {
  const { keyring, replace } = vault;
  vault.uses.push({ action });
  await commit(vault);
  const fresh = await generateX25519Identity();
  replace(keyring.path, await encodeIdentities([fresh, vault.identity], password));
  vault.identity = fresh;
  await commit(vault);
  replace(keyring.path, await encodeIdentities([fresh], password));
}

export function rotateIdentity(home: string = orixHome()): Promise<void> {
  return withVault(home, async (vault) => {
    const { path, external, identities, password } = vault.keyring;
    if (!external) return rekey(vault, "rotate", password);
    if (identities[0] === vault.identity) {
      throw new OrixError(
        `${path} is yours to change. Put a new identity from age-keygen above the old one, ` +
          "run this again, and then delete the old one.",
      );
    }
    vault.identity = identities[0];
    vault.uses.push({ action: "rotate" });
  });
}

/** Puts the vault under a new master password or, with none, under a key file. */
export async function changePassword(password: string | undefined, home: string = orixHome()): Promise<void> {
  if (password !== undefined && !/^[^\r\n]+$/.test(password)) {
    throw new OrixError(
      'A password must be one line, and not empty. To have none, run "orix airlock password --remove".',
    );
  }
  await withVault(home, (vault) => {
    const { path, external } = vault.keyring;
    if (external) throw new OrixError(`${path} is yours to change. "age -p" puts it under a password.`);
    return rekey(vault, "password", password);
  });
}
