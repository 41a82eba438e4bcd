// Hands sealed frames to storage and chains those that it takes. Once it refuses one, the log is in a gap: later
// frames are only counted, until a new segment carries the state across.

import { CAUSE, FRAMES, GAP, HEAD } from "../abi/world";
import { copy } from "../world/bytes";
import { addressOf, count, increase, setCount, TINY_SCRATCH } from "../world/layout";
import { BASE_BYTES_MAX, ROW_BYTES_MAX, RUN_SLACK } from "../world/limits";
import { finishHash, hashBytes } from "./sha256";

/** "orixlog1" */
const LABEL = memory.data<u8>([0x6f, 0x72, 0x69, 0x78, 0x6c, 0x6f, 0x67, 0x31]);
const NEXT_HEAD = memory.data(TINY ? 1 : 32, 1);

let scratchAddress: usize = 0;

export function scratchBytes(capacity: usize, frameBytes: usize): usize {
  return max(BASE_BYTES_MAX + ROW_BYTES_MAX * capacity, RUN_SLACK + frameBytes);
}

export function useScratch(address: usize): void {
  scratchAddress = address;
}

/** Where frames are put together. It is no part of a world, and any number of worlds can share it. */
export function scratch(): usize {
  return TINY ? TINY_SCRATCH : scratchAddress;
}

export function isInGap(): bool {
  return count(CAUSE) == GAP;
}

/** Offers the frame that runs from scratch() to `end`. */
export function appendFrame(end: usize): bool {
  const bytes = end - scratch();
  const head = TINY ? end : NEXT_HEAD;
  hashBytes(LABEL, 8);
  hashBytes(addressOf(HEAD), 32);
  hashBytes(scratch(), bytes);
  finishHash(head);
  // asconfig.json binds takeFrame: to the host in the fast build, and to the flash outbox in the tiny one.
  if (!takeFrame(scratch(), bytes, head)) {
    setCount(CAUSE, GAP);
    return false;
  }
  copy(addressOf(HEAD), head, 32);
  increase(FRAMES, 1);
  return true;
}
