// What an auditor keeps, to hold a signer to it later: a checkpoint file, which has a whole tree, or any .orix file.

import { readFileSync, statSync } from "node:fs";
import { sameBytes } from "../../base/bytes.ts";
import { OrixError } from "../../base/errors.ts";
import { encodeCbor } from "../../pack/cbor.ts";
import { Malformed, Reader } from "../../world/reader.ts";
import { type Item, readItems } from "../file/items.ts";
import { ITEM_BYTES_MAX } from "../limits.ts";
import { startsWith, CHECKPOINT_TITLE as TITLE } from "../node/files.ts";
import { openItem, trustedKeys } from "../verify/summary.ts";
import { type Checkpoint, openCheckpoint } from "./checkpoint.ts";
import { breachOf, type Leaf, logKeyOf, readLeaf, readStatement, type Statement } from "./leaves.ts";
import { addLeaf, rootOfPeaks } from "./merkle.ts";

export interface Kept extends Checkpoint {
  note: string;
  /** The latest statement of each log. */
  heads: Statement[];
  actions: (Leaf & { kind: "action" })[];
  /** Where the tree's own statements show that a log was dropped, cut or rewritten. */
  breaches: string[];
}

/** A checkpoint file is a CBOR sequence of this, and then of each leaf. */
export function checkpointOpening(note: string): Uint8Array {
  return Buffer.concat([TITLE, encodeCbor(note)]);
}

export function readTree(bytes: Uint8Array, keys: string[]): Kept {
  if (!sameBytes(bytes.subarray(0, TITLE.length), TITLE)) throw new Malformed("it is no checkpoint file of format 1");
  const reader = new Reader(bytes, TITLE.length);
  const note = reader.text();
  const kept: Kept = { ...openCheckpoint(note, keys), note, heads: [], actions: [], breaches: [] };
  const heads = new Map<string, Statement>();
  const peaks: Uint8Array[] = [];
  for (let size = 0; size < kept.size; size++) {
    const encoded = reader.bytes();
    addLeaf(peaks, size, encoded);
    const leaf = readLeaf(encoded);
    if (leaf.kind === "action") kept.actions.push(leaf);
    if (leaf.kind !== "log") continue;
    const breach = breachOf(heads.get(logKeyOf(leaf)), leaf);
    if (breach) kept.breaches.push(breach);
    heads.set(logKeyOf(leaf), leaf);
  }
  reader.end();
  if (!sameBytes(rootOfPeaks(peaks), kept.root)) throw new Malformed("its leaves are not those that were signed");
  return { ...kept, heads: [...heads.values()] };
}

function readFromLog(path: string, keys: string[]): Kept {
  let last: Item | undefined;
  for (const item of readItems(path)) last = item;
  if (last?.kind !== "checkpoint") throw new Malformed("it does not end with a checkpoint");
  return { ...openItem(last, keys), note: last.note, heads: [readStatement(last.leaf)], actions: [], breaches: [] };
}

/** By default, the user's own keys are trusted. */
export function readKept(path: string, given?: string[]): Kept {
  const keys = trustedKeys(given);
  const isTree = startsWith(path, TITLE);
  try {
    if (!isTree) return readFromLog(path, keys);
    if (statSync(path).size > ITEM_BYTES_MAX) throw new Malformed(`it has over ${ITEM_BYTES_MAX / 2 ** 20} MiB`);
    return readTree(readFileSync(path), keys);
  } catch (error) {
    if (!(error instanceof OrixError) || error.message.startsWith(path)) throw error;
    const remedy = error instanceof Malformed ? '. Give an .orix file, or one from "orix checkpoint".' : "";
    throw new OrixError(`${path}: ${error.message}${remedy}`);
  }
}
