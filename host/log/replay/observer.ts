// What watches a replay in its worker. A module that exports `observe` can be one.

import type { World } from "../../world/world.ts";

export interface Observer<Piece> {
  /** If present, inputs are replayed one at a time, and this sees the world after each. */
  afterInput?(world: World, frame: number, cells: Int32Array, head: number): void;
  /** False spares a frame those steps, which take longer than the replay itself. */
  needsSteps?(cells: Int32Array): boolean;
  /** The frame has been checked, and its cells hold the kernel's verdicts. */
  afterFrame(world: World, frame: number, bytes: Uint8Array, cells: Int32Array): void;
  /** What to send back for the frames since the last call. */
  drain(world: World): Piece;
}

export interface ObserverModule<Options, Piece> {
  observe(log: string, options: Options): Observer<Piece>;
}
