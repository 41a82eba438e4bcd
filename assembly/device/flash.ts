// Records on NOR flash. The area is two equal rings of blocks, the journal's and then the outbox's, and each ring is
// written in order and erased a block at a time, so that its pages wear evenly.
//
// A record is its length in bytes, its content in whole words, and a checksum that repeats to the end of a write unit.
// It ends before its block does, so its end is never 0 and always names the same block. Only blank words are written.

import { FLASH_BYTES, PAGE_BYTES, WRITE_BYTES } from "../abi/config";
import { RATCHET_MS } from "../pack/shape";
import { TINY_WORLD_BYTES } from "../world/layout";
import { holdTag, UNIT } from "./buffers";
import { config } from "./config";
import { erase, read, write } from "./drivers";
import { KEY_PAGE_BYTES_MIN, WRITE_BYTES_MAX } from "./limits";

const BLANK: u32 = u32.MAX_VALUE;

export let blockBytes: u32 = 0;
export let ringBytes: u32 = 0;

function isPowerOfTwo(n: u32): bool {
  return n >= 4 && !(n & (n - 1));
}

/** Divides the area into blocks. False if the geometry is impossible, or leaves a ring fewer than two blocks. */
export function layOutFlash(): bool {
  const unit = config(WRITE_BYTES);
  blockBytes = config(PAGE_BYTES);
  if (!isPowerOfTwo(blockBytes) || !isPowerOfTwo(unit) || unit > WRITE_BYTES_MAX) return false;
  // A snapshot takes at most half of a block.
  while (blockBytes < 2 * <u32>TINY_WORLD_BYTES) blockBytes <<= 1;
  ringBytes = (config(FLASH_BYTES) >> 1) & -blockBytes;
  if (RATCHET_MS) {
    // The last two pages are the key's.
    const page = config(PAGE_BYTES);
    if (page < KEY_PAGE_BYTES_MIN || config(FLASH_BYTES) & (page - 1) || !ringBytes) return false;
    ringBytes = ((config(FLASH_BYTES) >> 1) - page) & -blockBytes;
  }
  return ringBytes > blockBytes;
}

export function blockOf(address: u32): u32 {
  return address & -blockBytes;
}

/** The block after the one that holds `address`, in the same ring. */
export function nextBlock(address: u32): u32 {
  const next = blockOf(address) + blockBytes;
  return next == ringBytes || next == 2 * ringBytes ? next - ringBytes : next;
}

export function eraseBlock(block: u32): void {
  for (let page = block; page < block + blockBytes; page += config(PAGE_BYTES)) erase(page);
}

/** One step of the checksum. It is one to one in each argument, so damage within one word never passes. */
export function mix(sum: u32, word: u32): u32 {
  sum = (sum ^ word) * 0x9e3779b1 + 1;
  return (sum ^ (sum >> 15)) * 0x85ebca77;
}

/** Where a record of `bytes` that starts at `at` ends; 0 if its block has no room for it. */
export function endOfRecord(at: u32, bytes: u32): u32 {
  const end = (at + bytes + 7 + config(WRITE_BYTES)) & -config(WRITE_BYTES);
  return ((at ^ end) | bytes) < blockBytes ? end : 0;
}

/** The end of the record at `at`, or 0 if there is none that was written whole with this `seed`. */
export function checkRecord(at: u32, seed: u32): u32 {
  const bytes = read(at);
  const end = endOfRecord(at, bytes);
  if (!end) return 0;
  for (const stop = at + 4 + bytes; at < stop; at += 4) seed = mix(seed, read(at));
  return read(at) == seed ? end : 0;
}

/** Copies out the content of a record that has been checked, and returns its length. */
export function loadRecord(at: u32, to: usize): u32 {
  const bytes = read(at);
  for (let i: u32 = 0; i < bytes; i += 4) store<u32>(to + i, read(at + 4 + i));
  return bytes;
}

/** Writes a record and reads it back. Returns its end, or 0 if the rest of the block is of no use. */
export function writeRecord(start: u32, seed: u32, from: usize, bytes: u32): u32 {
  holdTag(0);
  const end = endOfRecord(start, bytes);
  if (!end) return 0;
  const lastOfUnit = config(WRITE_BYTES) - 4;
  const stop = from + bytes;
  let word = bytes;
  let sum = mix(seed, word);
  for (let at = start; at < end; at += 4, from += 4) {
    if (read(at) != BLANK) return 0;
    store<u32>(UNIT + (at & lastOfUnit), word);
    if ((at & lastOfUnit) == lastOfUnit) write(at - lastOfUnit, UNIT);
    word = sum;
    if (from < stop) {
      word = load<u32>(from);
      sum = mix(sum, word);
    }
  }
  return checkRecord(start, seed);
}
