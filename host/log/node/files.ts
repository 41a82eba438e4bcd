// How the files that are no logs begin: with the CBOR array of their kind and version.

import { closeSync, openSync, readSync, statSync } from "node:fs";

export const CHECKPOINT_TITLE = Buffer.from("\x82\x6forix-checkpoint\x01", "latin1");
export const PROOF_TITLE = Buffer.from("\x82\x6aorix-proof\x01", "latin1");

/** False for a pipe, which can be read only once, and for a file that cannot be read: its reader will say why. */
export function startsWith(path: string, title: Buffer): boolean {
  let file: number | undefined;
  try {
    if (!statSync(path).isFile()) return false;
    file = openSync(path, "r");
    const found = Buffer.alloc(title.length);
    readSync(file, found);
    return found.equals(title);
  } catch {
    return false;
  } finally {
    if (file !== undefined) closeSync(file);
  }
}
