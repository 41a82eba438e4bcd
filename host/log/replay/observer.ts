// What watches a file's replay, in the thread where its wasm runs.

import type { LogCursor } from "../cursor.ts";
import type { AfterInput } from "./replay.ts";

export interface ReplayObserver<Piece> {
  /** Sees a frame before its replay, and may give a function that is to see the world after each of its inputs. */
  beforeFrame?(cursor: LogCursor): AfterInput | undefined;
  /** The frame has been checked, and its inputs hold the kernel's verdicts. */
  afterFrame(cursor: LogCursor): void;
  /** What to send back for the frames since the last call. */
  drain(): Piece;
}

export type Observe<Options, Piece> = (log: string, options: Options) => ReplayObserver<Piece>;
