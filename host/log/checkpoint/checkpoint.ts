// Checkpoints, as in c2sp.org/tlog-checkpoint: a signed note that states a tree's origin, size and root.

import { hash } from "node:crypto";
import { OrixError } from "../../base/errors.ts";
import { hashBytes, type TreeHead } from "./merkle.ts";
import { openNote, type Signer, signNote, strictBase64 } from "./note.ts";

export interface Checkpoint extends TreeHead {
  origin: string;
  /** The trusted verifier key that signed it. */
  key: string;
}

/** An origin names one tree, which may only grow. No two trees share a first leaf. */
export function originOf({ name }: Signer, firstLeaf: Uint8Array): string {
  return `${name}/${hash("sha256", firstLeaf).slice(0, 32)}`;
}

export function signCheckpoint({ size, root }: TreeHead, signer: Signer, origin: string): string {
  return signNote(`${origin}\n${size}\n${Buffer.from(root).toString("base64")}\n`, signer);
}

export function openCheckpoint(note: string, trustedVerifierKeys: readonly string[]): Checkpoint {
  const { text, key } = openNote(note, trustedVerifierKeys);
  const lines = text.slice(0, -1).split("\n");
  const [origin, digits, encoded = ""] = lines;
  const size = Number(digits);
  const root = strictBase64(encoded);
  if (
    lines.includes("") ||
    !/^(0|[1-9]\d*)$/.test(digits) ||
    !Number.isSafeInteger(size) ||
    root?.length !== hashBytes
  ) {
    throw new OrixError("The note is signed, but is no checkpoint: its lines must be an origin, a size and a root.");
  }
  return { origin, size, root: new Uint8Array(root), key };
}
