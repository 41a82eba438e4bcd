// The range decoder for assembly/log/range.ts. Integers come out as two 32-bit halves, to keep clear of BigInt.

// An integer's model, in contexts from its start.
const ZERO = 0;
const SIGN = 3;
const LENGTH = 6;
const SECOND_BIT = 22;
const LAST = 38;
export const SPARE_CONTEXT = 39;
export const MODEL_CONTEXTS = 40;
const UNARY_MAX = 15;
const NO_BYTES = new Uint8Array(0);

/** Unsigned comparison. `>>> 0` would leave the engine's small integers, and have it recompile the decoder. */
export function isBelow(a: number, b: number): boolean {
  return (a ^ (1 << 31)) < (b ^ (1 << 31));
}

export class RangeDecoder {
  private readonly contexts: Uint16Array;
  /** The last integer. */
  low = 0;
  high = 0;
  private source: Uint8Array = NO_BYTES;
  private at = 0;
  // Both are unsigned, but kept signed so that they stay small integers to the engine.
  private code = 0;
  private range = 0;

  constructor(contexts: Uint16Array) {
    this.contexts = contexts;
  }

  start(source: Uint8Array): void {
    this.source = source;
    this.at = 0;
    this.code = (this.byte() << 24) | (this.byte() << 16) | (this.byte() << 8) | this.byte();
    this.range = -1;
  }

  /** Lets go of the source, which may be a view of a whole message or page. */
  finish(): void {
    this.source = NO_BYTES;
  }

  /** The coder ends with one byte, where this reads four ahead. */
  get isPastEnd(): boolean {
    return this.at > this.source.length + 3;
  }

  private byte(): number {
    const at = this.at++;
    return at < this.source.length ? this.source[at] : 0;
  }

  private widen(): void {
    do {
      this.code = (this.code << 8) | this.byte();
      this.range <<= 8;
    } while (this.range >>> 24 === 0);
  }

  bit(context: number): boolean {
    const state = this.contexts[context] ^ 0x8000;
    const uses = state & 7;
    const rate = (uses + 3) >> 1;
    let chance = state >> 3;
    const bound = Math.imul(this.range >>> 13, chance);
    const bit = !isBelow(this.code, bound);
    if (bit) {
      this.code = (this.code - bound) | 0;
      this.range = (this.range - bound) | 0;
      chance -= chance >> rate;
    } else {
      this.range = bound;
      chance += (8192 - chance) >> rate;
    }
    this.contexts[context] = ((chance << 3) | (uses < 7 ? uses + 1 : 7)) ^ 0x8000;
    if (this.range >>> 24 === 0) this.widen();
    return bit;
  }

  /** Up to 32 bits. */
  raw(bits: number): number {
    let value = 0;
    for (let done = 0; done < bits; done += 8) {
      const group = Math.min(bits - done, 8);
      const range = this.range >>> group;
      let digit = 0;
      for (let place = group - 1; place >= 0; place--) {
        if (isBelow(this.code, range << place)) continue;
        this.code = (this.code - (range << place)) | 0;
        digit |= 1 << place;
      }
      this.range = range;
      if (range >>> 24 === 0) this.widen();
      value |= digit << done;
    }
    return value;
  }

  /** Leaves the integer in `low` and `high`. */
  integer(model: number): void {
    const last = this.contexts[model + LAST];
    if (this.bit(model + ZERO + last)) this.nonzero(model, last);
    else {
      this.low = 0;
      this.high = 0;
      this.contexts[model + LAST] = 0;
    }
  }

  private nonzero(model: number, last: number): void {
    const isNegative = this.bit(model + SIGN + last);
    this.contexts[model + LAST] = isNegative ? 2 : 1;
    let unary = 0;
    while (unary < UNARY_MAX && this.bit(model + LENGTH + unary)) unary++;
    const bits = unary === UNARY_MAX ? this.raw(6) : unary;
    let low = 1;
    let high = 0;
    if (bits) {
      const top = this.bit(model + SECOND_BIT + unary) ? 3 : 2;
      const rest = bits - 1;
      if (rest < 32) {
        low = this.raw(rest) | (top << rest);
        high = rest === 31 ? 1 : 0;
      } else {
        low = this.raw(32);
        high = this.raw(rest - 32) | (top << (rest - 32));
      }
    }
    this.low = isNegative ? (~low + 1) | 0 : low;
    this.high = isNegative ? (~high + (low ? 0 : 1)) | 0 : high;
  }
}
