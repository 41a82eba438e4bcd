// Three uses of the room after the world. The kernel builds frames from a little before it, so they never reach its
// last TINY_FRAME_BYTES; and while a message is there, no input is taken and nothing is written.

import { CELL_BYTES } from "../abi/inputs";
import { TINY_WORLD, TINY_WORLD_BYTES } from "../world/layout";
import { TINY_RECORD_BYTES } from "../world/limits";
import { WRITE_BYTES_MAX } from "./limits";

/** A frame on its way out. The byte before it is free too. */
export const MESSAGE: usize = TINY_WORLD + TINY_WORLD_BYTES;

/** The words of one flash write. */
export const UNIT: usize = MESSAGE + TINY_RECORD_BYTES - WRITE_BYTES_MAX;

/** An input of one cell, apart from the mailbox, which may hold the caller's. */
export const SIGNAL: usize = UNIT - CELL_BYTES;

/** The tag of the message that was last sent, while that is still at MESSAGE; else 0. It spares a second HMAC. */
export let heldTag: usize = 0;

/** Every other use of the room begins with a flash write or the check of a hub's tag, and both let go of this one. */
export function holdTag(tag: usize): void {
  heldTag = tag;
}
