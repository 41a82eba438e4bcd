// A new frame, as a site sees it on its way into a commit.

import type { LogId } from "../store/store.ts";
import type { Frame } from "../world/frame.ts";
import type { Names } from "../world/names.ts";
import type { Event } from "../world/state.ts";
import type { World } from "../world/world.ts";

/** A checked frame. Its arrays and its world last only for the call. */
export interface CheckedFrame {
  frame: Frame;
  /** The chain's head after it. */
  head: Uint8Array;
  /** Its inputs, with the kernel's verdicts. An accepted value is in its field's own unit and type. */
  cells: Int32Array;
  /** After the frame; or further on, if the frame ended amid one input's events or one message's readings. */
  world: World;
  /** For a base record, the canonical state there. */
  state: Uint8Array | undefined;
}

export interface SeenFrame extends CheckedFrame {
  log: LogId;
  names: Names;
  events: Event[];
  /** UTC minus world time, at the frame's end. If the sender does not know, it is as if the frame had just been made. */
  utcOffsetMs: number;
}
