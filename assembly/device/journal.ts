// The journal: what it takes to rebuild the world after a power cut. A block holds a position, a snapshot of the
// world, and then inputs and later positions. Its first position is written after the snapshot, and commits it.
//
// A gap ends only straight after a snapshot. Otherwise a recovery, which knows frames by their numbers alone, could
// take a frame that was refused for the base record that was later stored in its place.

import { GENERATION, MARK_VALUE, POSITION_BYTES } from "../abi/position";
import { CAUSE, FRAMES, GAP } from "../abi/world";
import { applyInput } from "../kernel/inputs";
import { openSegment } from "../log/segment";
import { count, TINY_WORLD, TINY_WORLD_BYTES } from "../world/layout";
import { MAILBOX } from "./config";
import { countDirective } from "./directives";
import { read } from "./drivers";
import {
  blockBytes,
  blockOf,
  checkRecord,
  endOfRecord,
  eraseBlock,
  loadRecord,
  nextBlock,
  ringBytes,
  writeRecord,
} from "./flash";
import { scanOutbox, stored } from "./outbox";
import { POSITION, position, setPosition, waitingSince } from "./position";
import { startWaiting } from "./resend";

/** Where the next record goes, in the newest block. */
let end: u32 = 0;

function isPosition(at: u32): bool {
  return <u16>read(at + 4) == <u16>MARK_VALUE;
}

/** Finds the newest block and loads its first position. False if the flash holds no journal. */
export function findJournal(): bool {
  end = 0;
  setPosition(GENERATION, 0);
  for (let block: u32 = 0; block < ringBytes; block += blockBytes) {
    if (read(block) != POSITION_BYTES || !checkRecord(block, 0)) continue;
    if (!isPosition(block) || read(block + 4 + <u32>GENERATION) <= position(GENERATION)) continue;
    loadRecord(block, POSITION);
    end = block;
  }
  return position(GENERATION) != 0;
}

function tryToEndGap(): void {
  // A snapshot that an updater wrote has the cause after that of a gap, and opens its segment in the same way.
  if (count(CAUSE) >= GAP) openSegment();
}

/** Moves on to a fresh block, passing over any that will not take a snapshot. */
export function takeSnapshot(): bool {
  for (let block = nextBlock(end); block != blockOf(end); block = nextBlock(block)) {
    eraseBlock(block);
    setPosition(GENERATION, position(GENERATION) + 1);
    const next = writeRecord(endOfRecord(block, POSITION_BYTES), 0, TINY_WORLD, <u32>TINY_WORLD_BYTES);
    if (next && writeRecord(block, 0, POSITION, POSITION_BYTES)) {
      end = next;
      tryToEndGap();
      return true;
    }
  }
  return false;
}

function append(from: usize, bytes: u32): bool {
  const next = writeRecord(end, 0, from, bytes);
  if (next) end = next;
  return next != 0;
}

/** Makes an input or the position durable. False if the flash has failed. */
export function journal(from: usize, bytes: u32): bool {
  return append(from, bytes) || (takeSnapshot() && append(from, bytes));
}

/** Goes through the records from `at` on, taking either the inputs or the positions. */
function replay(at: u32, takesInputs: bool): void {
  for (end = at, at = checkRecord(end, 0); at; end = at, at = checkRecord(end, 0)) {
    if (isPosition(end) == takesInputs) continue;
    loadRecord(end, takesInputs ? MAILBOX : POSITION);
    if (!takesInputs) continue;
    countDirective();
    applyInput(MAILBOX);
  }
}

/** Rebuilds the world from the block that findJournal() found. False if going on could fork the chain. */
export function recover(): bool {
  const snapshot = endOfRecord(end, POSITION_BYTES);
  const first = checkRecord(snapshot, 0);
  if (!first) return false;
  loadRecord(snapshot, TINY_WORLD);
  // The last acknowledgement comes first, since the outbox may have reused the space of the frames before it.
  replay(first, false);
  scanOutbox();
  startWaiting(waitingSince());
  tryToEndGap();
  replay(first, true);
  // No power cut leaves these apart, but flash that has decayed can.
  return count(FRAMES) == stored;
}
