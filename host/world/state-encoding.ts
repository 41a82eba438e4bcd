// Writes a canonical state as the kernel does: a CBOR array of arrays of words, each in its shortest form.

import { concatBytes } from "../base/bytes.ts";
import { Major } from "../base/cbor-reader.ts";
import { ABSENT } from "./abi.ts";

const NULL = 0xf6;

function addHead(bytes: number[], major: number, value: bigint): void {
  const length = value < 24n ? 0 : value < 0x100n ? 1 : value < 0x10000n ? 2 : value < 0x100000000n ? 4 : 8;
  bytes.push((major << 5) | (length ? 24 + Math.log2(length) : Number(value)));
  for (let byte = length - 1; byte >= 0; byte--) bytes.push(Number((value >> BigInt(8 * byte)) & 255n));
}

function encodeArray(length: number, words: bigint[]): Uint8Array {
  const bytes: number[] = [];
  addHead(bytes, Major.array, BigInt(length));
  for (const word of words) {
    if (word === ABSENT) bytes.push(NULL);
    else addHead(bytes, word < 0n ? Major.negative : Major.unsigned, word < 0n ? ~word : word);
  }
  return new Uint8Array(bytes);
}

export function encodeState(rows: number, wordsOf: (row: number) => bigint[]): Uint8Array {
  const parts = [encodeArray(rows, [])];
  for (let row = 0; row < rows; row++) {
    const words = wordsOf(row);
    parts.push(encodeArray(words.length, words));
  }
  return concatBytes(parts);
}
