// A replay of one log that makes its rows, and can go on when the log has grown.
// The rows are the same wherever it started and however often it paused.

import { LogFault } from "../../log/fault.ts";
import { memoryBytesMax } from "../../log/node/memory.ts";
import { SegmentDecoder } from "../../log/replay/decoder.ts";
import { Replay } from "../../log/replay/replay.ts";
import { noteBase, noteInputs, offsetOf, type Span, spanOfEvent, spanOfInput } from "../../log/timeline.ts";
import { CELL_INTS, Input } from "../../world/abi.ts";
import { Cells, endAt, entityAt, symbolAt, wordAt, worldMsAt } from "../../world/cells.ts";
import type { BaseFrame, Frame } from "../../world/frame.ts";
import type { Kernel } from "../../world/kernel.ts";
import { noteReader } from "../../world/notes.ts";
import type { World } from "../../world/world.ts";
import type { Layout } from "./tables/layout.ts";
import type { Rows } from "./tables/rows.ts";

/** A base record at which a replay can start. A log's first needs no state. */
export interface Anchor {
  number: number;
  state: Uint8Array | undefined;
}

export interface Pack {
  kernel: Kernel;
  layout: Layout;
}

const scratch = new Cells();
/** By handle, the entities that the frame in hand has events of. One may have lost its slot by the frame's end. */
const eventNames = new Map<number, string | null>();

/** A later clock input will change the times of its rows. */
const isOpen = ({ offsetMs, highestMs }: Span): boolean => offsetMs === undefined && highestMs === undefined;

/** The sum of the handles of the entities that are read, unless an input could make, name or note something. */
function sumOfHandles(world: World, cells: Int32Array): number | undefined {
  let sum = 0;
  for (let head = 0; head < cells.length; head = endAt(cells, head)) {
    const kind = symbolAt(cells, head);
    if (kind === Input.reading) sum += world.handleOf(entityAt(cells, head));
    else if (kind !== Input.advance && kind !== Input.seal) return undefined;
  }
  return sum;
}

export class Cursor {
  readonly rows: Rows;
  /** The frame that it takes next, and the first that gives rows. */
  next = 0;
  from: number;
  /** The most that any row's time has been ahead of its world time. */
  aheadMs = Number.MIN_SAFE_INTEGER;
  private readonly first: number;
  private anchor: Anchor;
  private pack!: Pack;
  private replay!: Replay;
  private decoder: SegmentDecoder | undefined;
  private readNote: ReturnType<typeof noteReader> | undefined;
  private spans: Span[] = [];
  /** The frames that `spans` has seen. */
  private noted = 0;
  /** The pack gives a slot to another entity within a frame, so names must be read after each input. */
  private isCareful = false;

  /** Frames before `first` never give rows, and those before `from` have given theirs. */
  constructor(rows: Rows, anchor: Anchor, first: number, from: number) {
    this.rows = rows;
    this.anchor = anchor;
    this.first = first;
    this.from = from;
    this.restart();
  }

  get world(): World {
    return this.replay.world;
  }

  /** All its frames have given their rows, and hold all that their inputs cause. */
  get canPause(): boolean {
    return this.next >= this.from && this.replay.isSettled;
  }

  get nowUtcMs(): number {
    return this.world.nowMs + offsetOf(this.spans.at(-1)!);
  }

  private restart(): void {
    this.replay?.world?.dispose();
    this.replay = new Replay(() => this.pack.kernel, this.anchor.state);
    this.next = this.anchor.number;
    this.decoder = this.readNote = undefined;
  }

  private rewind(frame: number): false {
    this.from = Math.max(frame, this.first);
    this.restart();
    return false;
  }

  /** Gives the frame from which the times of rows have changed, if any have. */
  private noteTimes(frame: Frame, cells: Int32Array): number | undefined {
    const { spans } = this;
    if (frame.number < this.noted) return undefined;
    this.noted = frame.number + 1;
    const last = spans.at(-1);
    const wasOpen = last && isOpen(last);
    const open = wasOpen ? spans[spans.findLastIndex((span) => !isOpen(span)) + 1] : undefined;
    if (frame.kind === "base") noteBase(spans, frame);
    else noteInputs(spans, frame.number, cells, 0, cells.length);
    return open && !isOpen(open) && frame.number >= this.from ? open.frame : undefined;
  }

  private offsetIn(span: Span): number {
    const offsetMs = offsetOf(span);
    if (offsetMs > this.aheadMs) this.aheadMs = offsetMs;
    return offsetMs;
  }

  private nameForEvents(handle: number): void {
    const { world } = this;
    if (handle && handle >>> 8 < world.used && world.handleOf(handle >>> 8) === handle)
      eventNames.set(handle, this.rows.names.of(world, handle));
  }

  private readonly takeInput = (world: World, frame: number, cells: Int32Array, head: number): void => {
    const kind = symbolAt(cells, head);
    const end = endAt(cells, head);
    const isWanted = frame >= this.from;
    const slot = entityAt(cells, head);
    if (kind === Input.set || kind === Input.spawn) this.rows.names.forget(slot);
    if (eventNames.has(world.handleOf(slot))) this.nameForEvents(world.handleOf(slot));
    if (kind === Input.reading && isWanted)
      this.rows.addReadings(world, frame, cells, head, end, this.offsetIn(spanOfInput(this.spans, frame, head)));
    if (kind !== Input.note) return;
    const length = (end - head) / CELL_INTS - 1;
    this.readNote ??= noteReader();
    const note = this.readNote(Array.from({ length }, (_, i) => wordAt(cells, head + (i + 1) * CELL_INTS)));
    const utcMs = worldMsAt(cells, head) + this.offsetIn(spanOfInput(this.spans, frame, head));
    if (note && isWanted) this.rows.addNote(note, frame, head / CELL_INTS, utcMs);
  };

  /** A later rewind goes no further back than this, once no row before it can change. */
  private moveAnchor(base: BaseFrame): void {
    if (base.number + 1 < this.noted || base.number === this.anchor.number || this.spans.at(-1)!.offsetMs === undefined)
      return;
    this.anchor = { number: base.number, state: this.world.state() };
    this.spans = this.spans.slice(-1);
  }

  /**
   * Takes the frame `next`, and for a base record its pack. False says that it has gone back: the rows from `from` on
   * are wrong, and will be made again.
   */
  push(frame: Frame, pack?: Pack): boolean {
    const { number, bytes } = frame;
    if (number !== this.next++) throw new LogFault(this.next - 1, "the store has lost it");
    scratch.length = 0;
    if (frame.kind === "base") {
      this.pack = pack!;
      this.rows.openSegment(pack!.layout);
      this.decoder = new SegmentDecoder(pack!.kernel.program.schema.inputs, frame, memoryBytesMax());
    } else if (this.decoder) this.decoder.decode(frame, scratch);
    else throw new LogFault(number, "no base record comes before it");
    const cells = scratch.view();
    const relabelled = this.noteTimes(frame, cells);
    if (relabelled !== undefined) return this.rewind(relabelled);
    if (eventNames.size) eventNames.clear();
    for (const { handle } of frame.kind === "run" ? frame.events : []) {
      eventNames.set(handle, handle ? `#${handle >>> 8}.${handle & 255}` : null);
      this.nameForEvents(handle);
    }
    // One call into the kernel for a whole frame costs a fraction of one for each input.
    const handles = frame.kind === "base" || this.isCareful ? undefined : sumOfHandles(this.world, cells);
    this.replay.push(number, bytes, cells, handles === undefined ? this.takeInput : undefined);
    if (frame.kind === "base") this.moveAnchor(frame);
    if (frame.kind === "base" || number < this.from) return true;
    const { world, spans, rows } = this;
    if (handles !== undefined) {
      this.isCareful = handles !== sumOfHandles(world, cells);
      if (this.isCareful) return this.rewind(number);
      rows.addReadings(world, number, cells, 0, cells.length, this.offsetIn(spanOfInput(spans, number, 0)));
    }
    for (const [i, event] of frame.events.entries()) {
      this.nameForEvents(event.handle);
      const offsetMs = this.offsetIn(spanOfEvent(spans, number, event.worldMs));
      rows.addEvent(world, event, eventNames.get(event.handle)!, [number, i], offsetMs);
    }
    return true;
  }
}
