// The identity file: age's own list of identities, plain or encrypted under the master password. It is one file in
// both forms, so that one rename changes the password.

import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Decrypter } from "age-encryption";
import { OrixError } from "../base/errors.ts";
import { decrypt, encrypt } from "./age.ts";
import type { VaultPaths } from "./public.ts";

export interface Keyring {
  path: string;
  /** The file is the user's or systemd's, and is never written. */
  external: boolean;
  /** The file as it was read; undefined if there is none yet. */
  file?: Buffer;
  /** More than one only in the middle of a rotation. */
  identities: string[];
  password?: string;
}

interface Unlocked {
  file: Buffer;
  text: string;
  password: string;
}

/** The last password that worked, so that a process asks, and runs scrypt, only once. */
let last: Unlocked | undefined;

function givenPassword(): string | undefined {
  return process.env.ORIX_PASSWORD || undefined;
}

function externalPath(): string | undefined {
  const { ORIX_KEY_FILE, CREDENTIALS_DIRECTORY } = process.env;
  const credential = CREDENTIALS_DIRECTORY && join(CREDENTIALS_DIRECTORY, "orix-identity");
  return ORIX_KEY_FILE || (credential && existsSync(credential) ? credential : undefined);
}

export function readIfPresent(path: string): Buffer | undefined {
  return existsSync(path) ? readFileSync(path) : undefined;
}

async function unlock(path: string, file: Buffer): Promise<Unlocked> {
  if (last?.file.equals(file) && (givenPassword() ?? last.password) === last.password) return last;
  const password = givenPassword() ?? (await (await import("./prompt.ts")).ask("Vault password: "));
  if (password === undefined) {
    throw new OrixError(`${path}: the vault needs its password. Set ORIX_PASSWORD, or run this in a terminal.`);
  }
  const text = await decrypt(file, { password });
  if (text !== undefined) return { file, text, password };
  throw new OrixError(
    `${path}: wrong password${givenPassword() ? " in ORIX_PASSWORD" : ""}. ` +
      "If you are sure of it, the file is damaged: restore its folder from a backup.",
  );
}

function parseIdentities(path: string, text: string): string[] {
  const identities = text
    .split("\n")
    .map((line) => line.trim())
    .filter((line) => line && !line.startsWith("#"));
  try {
    for (const identity of identities) new Decrypter().addIdentity(identity);
    if (identities.length > 0) return identities;
  } catch {
    // The library's error would quote the line.
  }
  throw new OrixError(`${path} is not an age key file. It must hold an AGE-SECRET-KEY-1… line, as age-keygen writes.`);
}

/** Reads the identities, asking for the password if need be. No lock is held: a person can take their time. */
export async function readKeyring(paths: VaultPaths): Promise<Keyring> {
  const path = externalPath() ?? paths.identity;
  const external = path !== paths.identity;
  const file = external ? readFileSync(path) : readIfPresent(path);
  if (!file) return { path, external, identities: [], password: givenPassword() };
  if (file.toString().startsWith("age-encryption.org/")) {
    last = await unlock(path, file);
    return { path, external, file, identities: parseIdentities(path, last.text), password: last.password };
  }
  // Otherwise whoever can write the folder could swap in a vault of their own, without knowing the password.
  if (givenPassword()) {
    throw new OrixError(
      `${path}: ORIX_PASSWORD is set, but this vault has a key file and no password. ` +
        'Unset it; "orix airlock password" then puts the vault under one.',
    );
  }
  return { path, external, file, identities: parseIdentities(path, file.toString()) };
}

export async function encodeIdentities(identities: string[], password: string | undefined): Promise<Buffer> {
  const text = `${identities.join("\n")}\n`;
  if (password === undefined) return Buffer.from(text);
  const file = await encrypt(text, { password });
  last = { file, text, password };
  return file;
}
