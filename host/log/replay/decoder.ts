// Unpacks a segment's coded inputs into cells: the inverse of assembly/log/coder.ts.

import { CELL_INTS, FIRST_FIELD_SYMBOL, Input, OPERAND } from "../../world/abi.ts";
import { Cells, marksRetimed, symbolAt, worldMsAt } from "../../world/cells.ts";
import type { BaseFrame, RunFrame } from "../../world/frame.ts";
import { CELLS_PER_BYTE_MAX, STATE_BYTES_MAX } from "../../world/limits.ts";
import { LogFault, tooLarge } from "../fault.ts";
import { isBelow, MODEL_CONTEXTS, RangeDecoder, SPARE_CONTEXT } from "./range-decoder.ts";

/** What an entity remembers of a channel: its last value's halves, and its form. */
const CHANNEL_INTS = 3;
/** Its memory starts with the last symbol and entity, and then the latest input's head cell, for its time. */
const LATEST = 2;
const HEADER_INTS = LATEST + CELL_INTS;
/** A cell is held here, in a copy on its way, in the worker and in the wasm, and may be a clock's span too. */
const CELL_BYTES_HELD = 128;

function addWord(target: Int32Array, index: number, low: number, high: number): void {
  const sum = (target[index] + low) | 0;
  target[index + 1] += high + Number(isBelow(sum, low));
  target[index] = sum;
}

export class SegmentDecoder {
  /** Whether any reading so far was retimed. */
  hasRetimed = false;
  private readonly inputs: number;
  private readonly capacity: number;
  private readonly bytesMax: number;
  private readonly coder: RangeDecoder;
  private readonly symbolBits: number;
  private readonly successors: Uint16Array;
  /** For each entity: its fields, its time step, and the time of its last reading. */
  private readonly entityInts: number;
  private readonly channels: Int32Array;
  private symbol = 0;
  private entity = 0;
  /** It shares one buffer with the other arrays, as a hub has a decoder for each sender. */
  private readonly header: Int32Array;

  constructor(inputs: number, base: BaseFrame, bytesMax?: number) {
    this.inputs = inputs;
    this.bytesMax = bytesMax ?? Number.POSITIVE_INFINITY;
    this.capacity = base.parameters.capacity;
    this.symbolBits = 32 - Math.clz32(FIRST_FIELD_SYMBOL + inputs - 1);
    this.entityInts = (inputs + 2) * CHANNEL_INTS;
    const stateBytesMax = bytesMax ?? STATE_BYTES_MAX;
    if (4 * this.capacity * this.entityInts > stateBytesMax) throw new LogFault(base.number, tooLarge(stateBytesMax));
    const ints = HEADER_INTS + this.capacity * this.entityInts;
    const symbols = FIRST_FIELD_SYMBOL + inputs;
    const memory = new ArrayBuffer(4 * ints + 2 * (symbols + (inputs + 3) * MODEL_CONTEXTS));
    this.header = new Int32Array(memory, 0, HEADER_INTS);
    this.channels = new Int32Array(memory, 4 * HEADER_INTS, ints - HEADER_INTS);
    this.successors = new Uint16Array(memory, 4 * ints, symbols);
    this.coder = new RangeDecoder(new Uint16Array(memory, 4 * ints + 2 * symbols));
    this.header.set(new Cells(1).begin(Input.advance, 0, base.worldMs).ints, LATEST);
  }

  /** A view of all that it has learnt from the frames so far. */
  image(): Uint8Array {
    this.header.set([this.symbol, this.entity]);
    return new Uint8Array(this.header.buffer);
  }

  /** Goes on from the `image()` with which `bytes` starts. */
  resume(bytes: Uint8Array): void {
    const memory = this.image();
    memory.set(bytes.subarray(0, memory.length));
    [this.symbol, this.entity] = this.header;
  }

  /** Appends the frame's inputs to `cells`, and gives their `kindSet`. */
  decode(frame: RunFrame, cells: Cells): number {
    const { coder } = this;
    const operands = (this.inputs + 1) * MODEL_CONTEXTS;
    if (frame.cells > CELLS_PER_BYTE_MAX * (frame.coded.length + 1)) {
      throw new LogFault(frame.number, "its inputs do not decode");
    }
    if (frame.cells * CELL_BYTES_HELD > this.bytesMax) throw new LogFault(frame.number, tooLarge(this.bytesMax));
    cells.reserve(frame.cells);
    const { ints } = cells;
    const end = cells.length + frame.cells * CELL_INTS;
    let head = -1;
    let kinds = 0;
    coder.start(frame.coded);
    for (let cell = cells.length; cell < end; cell += CELL_INTS) {
      const before = this.symbol;
      const symbol = coder.bit(operands + SPARE_CONTEXT) ? coder.raw(this.symbolBits) : this.successors[before];
      const isHead = symbol !== OPERAND && symbol < FIRST_FIELD_SYMBOL;
      if (symbol >= this.successors.length || (head < 0 && !isHead) || coder.isPastEnd) {
        throw new LogFault(frame.number, "its inputs do not decode");
      }
      this.successors[before] = symbol;
      this.symbol = symbol;
      ints[cell] = symbol;
      if (isHead) {
        if (this.capacity > 1) this.decodeEntity(frame);
        if (symbol === Input.reading) this.decodeReadingTime(ints, cell);
        else this.decodeTime(ints, cell, head);
        head = cell;
        kinds |= 1 << symbol;
        continue;
      }
      ints[head] += 1 << 16;
      if (symbol === OPERAND) this.decodeOperand(ints, head, cell);
      else this.decodeChannel(symbol - FIRST_FIELD_SYMBOL, ints, cell);
    }
    if (head >= 0) for (let i = 0; i < CELL_INTS; i++) this.header[LATEST + i] = ints[head + i];
    coder.finish();
    cells.length = end;
    return kinds;
  }

  private decodeOperand(ints: Int32Array, head: number, cell: number): void {
    const { coder } = this;
    coder.integer((this.inputs + 1) * MODEL_CONTEXTS);
    ints[cell + 1] = 0;
    ints[cell + 2] = coder.low;
    ints[cell + 3] = coder.high;
    this.hasRetimed ||= symbolAt(ints, head) === Input.reading && marksRetimed(ints, head, cell);
  }

  private decodeEntity(frame: RunFrame): void {
    this.coder.integer((this.inputs + 2) * MODEL_CONTEXTS);
    this.entity = (this.entity + this.coder.low) | 0;
    if (!isBelow(this.entity, this.capacity)) throw new LogFault(frame.number, "an input is for no entity");
  }

  private decodeReadingTime(ints: Int32Array, cell: number): void {
    const { channels, inputs } = this;
    this.decodeChannel(inputs, ints, cell);
    const lastTime = this.entity * this.entityInts + (inputs + 1) * CHANNEL_INTS;
    addWord(channels, lastTime, ints[cell + 2], ints[cell + 3]);
    ints[cell + 1] |= this.entity << 8;
    ints[cell + 2] = channels[lastTime];
    ints[cell + 3] = channels[lastTime + 1];
  }

  /** `previous` is the head before it in this frame, or -1. */
  private decodeTime(ints: Int32Array, cell: number, previous: number): void {
    const { coder } = this;
    const nowMs = previous < 0 ? worldMsAt(this.header, LATEST) : worldMsAt(ints, previous);
    coder.integer((this.inputs + 1) * MODEL_CONTEXTS);
    ints[cell + 1] = this.entity << 8;
    ints[cell + 2] = nowMs % 2 ** 32;
    ints[cell + 3] = nowMs / 2 ** 32;
    addWord(ints, cell + 2, coder.low, coder.high);
  }

  private changeForm(last: number): void {
    const { coder, channels } = this;
    coder.integer((this.inputs + 1) * MODEL_CONTEXTS);
    const form = (channels[last + 2] + coder.low) & 255;
    if (form < channels[last + 2]) channels.fill(0, last, last + 2);
    for (let places = channels[last + 2]; places < form; places++) {
      channels[last + 1] = 10 * channels[last + 1] + Math.floor((10 * (channels[last] >>> 0)) / 2 ** 32);
      channels[last] *= 10;
    }
    channels[last + 2] = form;
  }

  private decodeChannel(channel: number, ints: Int32Array, cell: number): void {
    const { coder, channels } = this;
    const model = channel * MODEL_CONTEXTS;
    const last = this.entity * this.entityInts + channel * CHANNEL_INTS;
    if (coder.bit(model + SPARE_CONTEXT)) this.changeForm(last);
    coder.integer(model);
    addWord(channels, last, coder.low, coder.high);
    ints[cell + 1] = channels[last + 2];
    ints[cell + 2] = channels[last];
    ints[cell + 3] = channels[last + 1];
  }
}
