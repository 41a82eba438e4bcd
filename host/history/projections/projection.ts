// A projection is anything that is derived from logs and can be rebuilt from them. To add one, implement `Projection`
// and `ProjectionSink`, and list it in worker.ts, which keeps it current, and in verify.ts. summaries/ is an example.

import type { Schema } from "../../axion/schema.ts";
import type { LogCursor, Snapshot } from "../../log/cursor.ts";
import type { Frame } from "../../world/frame.ts";
import type { InputView } from "../../world/inputs.ts";
import type { ListedLog } from "./logs.ts";

/** A base record with its state, which a log's first does not need; or a snapshot. */
export interface StartPoint {
  frame: number;
  state?: Uint8Array;
  snapshot?: Snapshot;
}

/** The runner works in batches: `begin`, then `sinkFor` each log and its replay, then `commit`. */
export interface Projection<OwnSink extends ProjectionSink = ProjectionSink> {
  /** Takes locks and reads progress. The worlds' logs are listed after this. */
  begin?(worlds: string[]): Promise<void>;
  /** A hint that it wants the log from frame 0, so that those of many logs can be read together. */
  isNew?(log: ListedLog): boolean;
  /** Undefined if there is nothing to do. It gives back `cached`, its sink from an earlier batch, if that can go on. */
  sinkFor(log: ListedLog, cached: OwnSink | undefined): Promise<OwnSink | undefined>;
  /** It holds as much as one batch should. */
  readonly isFull: boolean;
  /** Writes what its sinks have made, together with their progress. `logs` are all that the worlds have. */
  commit(logs: ListedLog[]): Promise<void>;
}

/** Derives one projection of one log. Its result must not depend on where the replay started or paused. */
export interface ProjectionSink {
  /** The first frame that it wants. It is shown earlier ones too, from its start point on. */
  readonly from: number;
  startPoint(log: ListedLog): Promise<StartPoint>;
  /** Before a base record. */
  openSegment?(schema: Schema): Promise<void>;
  /** The cursor is still at the frame before this one. */
  beforeFrame?(frame: Frame, cursor: LogCursor): void;
  /** The frame is decoded. True asks for `afterInput`, which makes its replay several times slower. */
  needsSteps(cursor: LogCursor): boolean;
  afterInput(input: InputView, cursor: LogCursor): void;
  /** The frame is replayed and checked. False asks for it to be replayed again. */
  afterFrame(cursor: LogCursor): boolean;
  /** The replay starts again. What was derived from this frame on is wrong, as when a late clock has changed its times. */
  rewind(frame: number): void;
  /** The log or the batch has ended. Says whether it is worth keeping in memory for the log's next frames. */
  pause(log: ListedLog, cursor: LogCursor): Promise<boolean>;
  /** The log is damaged, and this sink is used no more. */
  fail?(log: ListedLog, reason: string): Promise<void>;
}
