// The host's own pass over a file, which runs no wasm: it checks the order of items and the chain, and decodes the
// inputs, in chunks for a replay to take.

import { sameBytes } from "../../base/bytes.ts";
import { OrixError } from "../../base/errors.ts";
import { type Bundle, decodeBundle } from "../../pack/bundle.ts";
import { Cells } from "../../world/cells.ts";
import type { BaseFrame, Frame } from "../../world/frame.ts";
import { Malformed } from "../../world/reader.ts";
import { extend, LOG_START, type Position } from "../chain.ts";
import { readStatement, type Statement } from "../checkpoint/leaves.ts";
import { LogFault, tooLarge } from "../fault.ts";
import { BUNDLES_MAX, CHANGES_MAX, CHUNK_CELLS, memoryBytesMax } from "../limits.ts";
import { SegmentDecoder } from "../replay/decoder.ts";
import { noteBase, noteInputs, type Span } from "../timeline.ts";
import { type CheckpointItem, type Item, readItems } from "./items.ts";

/** A cell is held here, in a copy on its way, in the worker and in the wasm, and may be a clock's span too. */
const CELL_BYTES_HELD = 128;

/** Frames with their inputs, in arrays that are quick to copy to a thread. `cells` lasts until the next chunk. */
export interface Chunk {
  firstFrame: number;
  frames: Uint8Array<ArrayBuffer>;
  cells: Int32Array<ArrayBuffer>;
  /** For each frame, where it ends in `frames` and in `cells`. */
  ends: Int32Array<ArrayBuffer>;
}

export class Scan {
  readonly log: string;
  /** The log's packs, in the order in which it first ran them. */
  readonly bundles: Bundle[] = [];
  readonly startingState: Uint8Array | undefined;
  // These fill in as the chunks are taken.
  readonly spans: Span[] = [];
  position: Position = LOG_START;
  checkpoint!: CheckpointItem;
  statement!: Statement;
  private readonly items: Iterator<Item>;
  private readonly bytesMax = memoryBytesMax();
  private readonly decodes: boolean;
  private bundlesUsed = 0;
  private item: Item | undefined;
  private decoder: SegmentDecoder | undefined;

  /** Unless it `decodes`, it is several times as quick, but its chunks have no cells and its spans no clocks. */
  constructor(path: string, { decodes = true }: { decodes?: boolean } = {}) {
    this.decodes = decodes;
    this.items = readItems(path);
    const title = this.next("this is no .orix file, or ");
    if (title?.kind !== "title") throw this.fault("this is no .orix file");
    this.log = title.log;
    let third = this.next();
    for (; third?.kind === "bundle"; third = this.next()) this.addBundle(third.bytes);
    if (this.bundles.length === 0) throw this.fault("the file has no bundle after its title");
    this.startingState = third?.kind === "state" ? third.state : undefined;
    const first = this.startingState ? this.next() : third;
    if (this.startingState && first?.kind === "base")
      this.position = { frames: first.number, head: first.previousHead };
  }

  private addBundle(bytes: Uint8Array): void {
    if (this.bundles.length === BUNDLES_MAX) throw this.fault(`the file has more than ${BUNDLES_MAX} bundles`);
    try {
      this.bundles.push(decodeBundle(bytes));
    } catch (error) {
      throw error instanceof OrixError ? this.fault(`the file's bundle is damaged: ${error.message}`) : error;
    }
  }

  private fault(reason: string): LogFault {
    this.close();
    return new LogFault(this.position.frames, reason);
  }

  private next(preface = ""): Item | undefined {
    try {
      this.item = this.items.next().value;
    } catch (error) {
      throw error instanceof Malformed ? this.fault(preface + error.message) : error;
    }
    return this.item;
  }

  close(): void {
    this.items.return?.();
  }

  private openSegment(base: BaseFrame): void {
    const index = this.bundles.findIndex(({ digest }) => sameBytes(digest, base.packDigest));
    if (index < 0 || index > this.bundlesUsed) throw this.fault("the file's bundle is not its pack");
    this.bundlesUsed = Math.max(this.bundlesUsed, index + 1);
    this.decoder = new SegmentDecoder(this.bundles[index].schema.inputs, base, this.bytesMax);
    noteBase(this.spans, base);
  }

  private take(frame: Frame, cells: Cells): void {
    const position = extend(this.position, frame);
    if (frame.kind === "base") this.openSegment(frame);
    else {
      if (!this.decoder) throw this.fault("no base record comes before it");
      if (frame.cells * CELL_BYTES_HELD > this.bytesMax) throw this.fault(tooLarge(this.bytesMax));
      const start = cells.length;
      if (this.decodes) this.decoder.decode(frame, cells);
      noteInputs(this.spans, frame.number, cells.ints, start, cells.length);
    }
    if (this.spans.length > CHANGES_MAX) throw this.fault(`the file sets its clock over ${CHANGES_MAX} times`);
    this.position = position;
  }

  /** A fault is thrown only after the frames before it, so that a replay can find an earlier one. */
  *chunks(): Generator<Chunk> {
    let cells = new Cells(CHUNK_CELLS);
    while (this.item?.kind === "base" || this.item?.kind === "run") {
      const firstFrame = this.position.frames;
      // The whole array is copied with each chunk, so one that a huge frame has grown is not kept.
      if (cells.ints.length > 4 * CHUNK_CELLS) cells = new Cells(CHUNK_CELLS);
      cells.length = 0;
      const frames: Uint8Array[] = [];
      const ends: number[] = [];
      let fault: unknown;
      try {
        for (
          let item: Item | undefined = this.item;
          item?.kind === "base" || item?.kind === "run";
          item = this.next()
        ) {
          const itemCells = item.kind === "run" ? item.cells : 0;
          if (frames.length && cells.length / 4 + itemCells + frames.length > CHUNK_CELLS) break;
          this.take(item, cells);
          frames.push(item.bytes);
          ends.push((ends.at(-2) ?? 0) + item.bytes.length, cells.length);
        }
      } catch (error) {
        fault = error;
      }
      yield {
        firstFrame,
        frames: new Uint8Array(Buffer.concat(frames)),
        cells: cells.ints,
        ends: Int32Array.from(ends),
      };
      if (fault) throw fault;
    }
    this.finish();
  }

  private finish(): void {
    if (!this.item) throw this.fault("the file ends here, with no checkpoint: it is cut short");
    if (this.item.kind !== "checkpoint" || !this.decoder) throw this.fault(`a ${this.item.kind} stands in its place`);
    if (this.bundlesUsed < this.bundles.length) throw this.fault("the file has a bundle that no frame uses");
    this.checkpoint = this.item;
    if (this.next()) throw this.fault("the file goes on after its checkpoint");
    try {
      this.statement = readStatement(this.checkpoint.leaf);
    } catch (error) {
      throw error instanceof Malformed ? this.fault(`the checkpoint is damaged: ${error.message}`) : error;
    }
    const { log, frames, head } = this.statement;
    if (frames !== this.position.frames) throw this.fault(`the frames end here, but the checkpoint is for ${frames}`);
    if (!sameBytes(head, this.position.head)) throw this.fault("the chain's head here is not the checkpoint's");
    if (log !== this.log) throw this.fault("the checkpoint names another log than the file's title");
  }
}
