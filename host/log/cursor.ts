// The log cursor: the one way to read a log, from a file or a store. Give it frames in order, from a base record or a
// snapshot. It decodes their inputs, follows the log's clock, and if asked replays them, which checks each frame.

import type { Schema } from "../axion/schema.ts";
import { concatBytes } from "../base/bytes.ts";
import { Cells } from "../world/cells.ts";
import type { BaseFrame, Frame } from "../world/frame.ts";
import { InputView } from "../world/inputs.ts";
import type { Kernel } from "../world/kernel.ts";
import type { Names } from "../world/names.ts";
import type { World } from "../world/world.ts";
import { LogFault } from "./fault.ts";
import { SegmentDecoder } from "./replay/decoder.ts";
import { type AfterInput, type Kernels, Replay } from "./replay/replay.ts";
import { labelEvent, noteBase, noteFrame, type Span, spanOf, type TimedEvent } from "./timeline.ts";

/** A place inside a segment from which a cursor can go on. */
export interface Snapshot {
  /** The segment's base record, with the number of the next frame, and the world time and UTC offset there. */
  base: BaseFrame;
  /** As `LogCursor.snapshot()` gave them. */
  bytes: Uint8Array;
}

export interface CursorOptions {
  /** The kernel of a pack, by its digest. Only `replay` needs it, if there is `schemaOf`. */
  kernelOf?: Kernels;
  schemaOf?(digest: Uint8Array): Schema | undefined;
  /** The state at the first base record, unless the log starts there. */
  state?: Uint8Array;
  snapshot?: Snapshot;
  /**
   * The clock's spans, from an earlier pass. Without them the cursor finds them as it goes, and the inputs between a
   * boot and its first `clock` get their time only when that is read.
   */
  spans?: Span[];
  /** The most memory that decoding may take, for a log that is not trusted. */
  bytesMax?: number;
  /** To be shared by many cursors that are never read at once. */
  buffer?: FrameBuffer;
}

/** Holds the frame in hand and its inputs. A fleet's cursors share one, so that none keeps its last message alive. */
export class FrameBuffer {
  frame!: Frame;
  readonly cells = new Cells();
  readonly view = new InputView();
}

/** The world's part of a snapshot. */
export function worldImageOf(kernel: Kernel, { base, bytes }: Snapshot): Uint8Array {
  return bytes.subarray(-kernel.exports.worldBytes(base.parameters.capacity, base.parameters.frameBytes));
}

export class LogCursor {
  /** The number of the frame that must come next, once that is known. */
  next: number | undefined;
  readonly spans: Span[];
  /** Whether any reading that it has decoded is backfill, or was retimed. */
  hasTimeMarks = false;
  private readonly options: CursorOptions;
  private readonly buffer: FrameBuffer;
  private decoder: SegmentDecoder | undefined;
  private replayer: Replay | undefined;

  constructor(options: CursorOptions) {
    this.options = { ...options };
    this.spans = options.spans ?? [];
    this.buffer = options.buffer ?? new FrameBuffer();
    const { snapshot } = options;
    if (!snapshot) return;
    this.next = snapshot.base.number;
    this.openSegment(snapshot.base).resume(snapshot.bytes);
    if (!options.spans) noteBase(this.spans, snapshot.base);
  }

  get frame(): Frame {
    return this.buffer.frame;
  }

  private openSegment(base: BaseFrame): SegmentDecoder {
    const { schemaOf, kernelOf, bytesMax } = this.options;
    const schema = schemaOf ? schemaOf(base.packDigest) : kernelOf?.(base.packDigest)?.program.schema;
    if (!schema) throw new LogFault(base.number, "its pack is missing");
    this.decoder = new SegmentDecoder(schema.inputs, base, bytesMax);
    return this.decoder;
  }

  /**
   * Takes the next frame, and gives its inputs as they were logged. They last until the next frame, unless they are
   * appended to cells of the caller's own.
   */
  decode(frame: Frame, into?: Cells): InputView {
    if (frame.number !== (this.next ?? frame.number)) throw new LogFault(this.next!, "the store has lost it");
    const cells = into ?? this.buffer.cells;
    if (!into) cells.length = 0;
    const start = cells.length;
    let kinds = 0;
    if (frame.kind === "base") this.openSegment(frame);
    else if (this.decoder) kinds = this.decoder.decode(frame, cells);
    else throw new LogFault(frame.number, "no base record comes before it");
    this.hasTimeMarks ||= frame.kind === "run" && (frame.hasBackfill || this.decoder!.hasRetimed);
    return this.load(frame, cells.ints.subarray(start, cells.length), kinds);
  }

  /** As `decode`, for a frame that another cursor has decoded: `cells` is a copy of its inputs' `cells`. */
  load(frame: Frame, cells: Int32Array, kinds?: number): InputView {
    this.buffer.frame = frame;
    this.next = frame.number + 1;
    const inputs = this.buffer.view.over(cells, frame.number, kinds);
    if (!this.options.spans) noteFrame(this.spans, frame, inputs);
    return inputs.rewind();
  }

  private get replaying(): Replay {
    if (this.replayer) return this.replayer;
    const { kernelOf, state, snapshot } = this.options;
    const replay = new Replay(kernelOf!, state);
    // A state can be as large as its world, and a cursor can last for years.
    this.options.state = undefined;
    if (snapshot) replay.resume(snapshot.base, worldImageOf(kernelOf!(snapshot.base.packDigest)!, snapshot));
    this.replayer = replay;
    return replay;
  }

  /**
   * Runs the frame in hand through its pack, and throws a LogFault unless the pack makes that very frame. It gives the
   * inputs with the kernel's verdicts. With `afterInput`, which sees the world after each input, it is several times slower.
   */
  replay(afterInput?: AfterInput): InputView {
    this.replaying.push(this.frame, this.buffer.view, afterInput);
    return this.inputs();
  }

  /** The inputs of the frame in hand, from the first. */
  inputs(): InputView {
    return this.buffer.view.rewind();
  }

  /** The events of the frame in hand, once it is replayed. */
  events(names: Names): TimedEvent[] {
    const { frame, spans, world } = this;
    return frame.kind === "run"
      ? frame.events.map((event) => labelEvent(spans, frame.number, event, world, names))
      : [];
  }

  /** The span whose clock labels this input. */
  spanOf(input: InputView): Span {
    return spanOf(this.spans, input);
  }

  /** The world after the last frame that was replayed. It exists from the first base record or the snapshot on. */
  get world(): World {
    return this.replaying.world;
  }

  /** Whether the frames so far hold all that their inputs cause: one input's events can fill several. */
  get isSettled(): boolean {
    return this.replayer?.isSettled ?? true;
  }

  /** The decoder's memory and then the world's. The cursor must be settled, and its world sealed. */
  snapshot(): Uint8Array {
    return concatBytes([this.decoder!.image(), this.world.image()]);
  }

  /** Gives the world's memory back to its kernel. */
  dispose(): void {
    this.replayer?.world?.dispose();
  }
}
