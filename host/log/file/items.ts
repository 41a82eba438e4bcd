// An .orix file: a CBOR sequence of a title, the bundle, perhaps a starting state, frames and a signed checkpoint.
// It is read as a stream, and each item has one spelling, so no byte can change unnoticed.

import { closeSync, openSync, readSync } from "node:fs";
import { OrixError } from "../../base/errors.ts";
import { type Frame, readFrame } from "../../world/frame.ts";
import { Major, Malformed, Reader, Truncated } from "../../world/reader.ts";
import type { TreeHead } from "../checkpoint/merkle.ts";
import { CHUNK_BYTES, EARLIER_MAX, ITEM_BYTES_MAX, PROOF_HASHES_MAX } from "../limits.ts";

export const FILE_VERSION = 1;

/** A tree that the checkpoint's extends. */
export interface Earlier extends TreeHead {
  proof: Uint8Array[];
}

export interface CheckpointItem {
  kind: "checkpoint";
  leaf: Uint8Array;
  index: number;
  proof: Uint8Array[];
  note: string;
  earlier: Earlier[];
}

export type Item =
  | { kind: "title"; log: string }
  | { kind: "bundle"; bytes: Uint8Array }
  | { kind: "state"; state: Uint8Array }
  | Frame
  | CheckpointItem;

export function readProof(reader: Reader): Uint8Array[] {
  return reader.list(PROOF_HASHES_MAX, () => reader.bytes(32));
}

function readEarlier(reader: Reader): Earlier {
  reader.array(3);
  return { size: reader.count(), root: reader.bytes(32), proof: readProof(reader) };
}

function readItem(reader: Reader): Item {
  const start = reader.at;
  const length = reader.count(Major.array);
  if (reader.peek() !== Major.text) {
    reader.at = start;
    return readFrame(reader);
  }
  const kind = reader.text();
  if (kind === "orix" && length === 3) {
    const version = reader.count();
    if (version === FILE_VERSION) return { kind: "title", log: reader.text() };
    throw new Malformed(`the file is in format ${version}, and this orix reads format ${FILE_VERSION}`);
  }
  if (kind === "bundle" && length === 2) return { kind, bytes: reader.bytes() };
  if (kind === "state" && length === 2) return { kind, state: reader.table() };
  if (kind !== "checkpoint" || length !== 6) throw new Malformed("an item is of no known kind");
  const leaf = reader.bytes();
  const index = reader.count();
  const proof = readProof(reader);
  return {
    kind,
    leaf,
    index,
    proof,
    note: reader.text(),
    earlier: reader.list(EARLIER_MAX, () => readEarlier(reader)),
  };
}

function readMore(file: number, rest: Uint8Array): Uint8Array {
  const bytes = new Uint8Array(2 * rest.length + CHUNK_BYTES);
  bytes.set(rest);
  return bytes.subarray(0, rest.length + readSync(file, bytes, rest.length, bytes.length - rest.length, null));
}

/** Yields each item, and throws Malformed, with the offset, at the first that is not well formed. */
export function* readItems(path: string): Generator<Item> {
  let file: number | undefined;
  let reader = new Reader(new Uint8Array(0));
  let passed = 0;
  let start = 0;
  try {
    file = openSync(path, "r");
    for (;;) {
      start = reader.at;
      try {
        yield readItem(reader);
      } catch (error) {
        const rest = reader.source.subarray(start);
        if (!(error instanceof Truncated) || rest.length > ITEM_BYTES_MAX) throw error;
        const more = readMore(file, rest);
        if (more.length === 0) return;
        if (more.length === rest.length) throw error;
        passed += start;
        reader = new Reader(more);
      }
    }
  } catch (error) {
    if (error instanceof Malformed) throw new Malformed(`${error.message} (the item at byte ${passed + start})`);
    throw new OrixError(`${path} cannot be read: ${(error as Error).message}. Check its name.`);
  } finally {
    if (file !== undefined) closeSync(file);
  }
}
