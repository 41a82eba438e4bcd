// An adaptive binary range coder, writing into the open frame. docs/format.md gives the decoder.
// A context is 16 bits: the chance of a zero in 13, over a count of uses in 3, with the top bit flipped so that
// cleared memory means an even chance. The count lets a new context learn fast and an old one stay steady.

import { CODED_BYTES, CODER_LOW, CODER_RANGE } from "../abi/world";
import { codedBuffer, count, setCount } from "../world/layout";

const RANGE_MIN: u32 = 1 << 24;

// An integer's model, in bytes from its start.
const ZERO: usize = 0;
const SIGN: usize = 6;
const LENGTH: usize = 12;
const SECOND_BIT: usize = 44;
/** Whether the last integer was zero, positive or negative, times two. */
const LAST: usize = 76;
export const SPARE_CONTEXT: usize = 78;
const UNARY_MAX: u32 = 15;

function shiftOut(low: u32, range: u32): void {
  let length = count(CODED_BYTES);
  if (low < count(CODER_LOW)) {
    let carried = codedBuffer() + length;
    do {
      carried--;
      store<u8>(carried, load<u8>(carried) + 1);
    } while (!load<u8>(carried));
  }
  for (; range < RANGE_MIN; low <<= 8, range <<= 8) store<u8>(codedBuffer() + length++, low >> 24);
  setCount(CODED_BYTES, length);
  setCount(CODER_LOW, low);
  setCount(CODER_RANGE, range);
}

function narrow(skipped: u32, range: u32): void {
  const low = count(CODER_LOW) + skipped;
  if (TINY || low < skipped || range < RANGE_MIN) shiftOut(low, range);
  else {
    setCount(CODER_LOW, low);
    setCount(CODER_RANGE, range);
  }
}

export function startCoding(): void {
  setCount(CODER_RANGE, u32.MAX_VALUE);
}

/** One byte ends a frame: with the zeros that a decoder reads past the end, it lies within the range. */
export function finishCoding(): void {
  shiftOut(count(CODER_LOW) + RANGE_MIN - 1, RANGE_MIN >> 8);
}

export function codeBit(context: usize, bit: bool): bool {
  const state = <u32>load<u16>(context) ^ 0x8000;
  const uses = state & 7;
  const rate = (uses + 3) >> 1;
  let chance = state >> 3;
  let range = (count(CODER_RANGE) >> 13) * chance;
  let skipped: u32 = 0;
  if (bit) {
    skipped = range;
    range = count(CODER_RANGE) - range;
    chance -= chance >> rate;
  } else chance += (8192 - chance) >> rate;
  store<u16>(context, ((chance << 3) | (uses + <u32>(uses < 7))) ^ 0x8000);
  narrow(skipped, range);
  return bit;
}

/** The low `bits` bits of `value`, lowest first, in groups of up to eight, with no model. */
export function codeRaw(value: u64, bits: i32): void {
  for (; bits > 0; bits -= 8, value >>= 8) {
    const group = min(bits, 8);
    const range = count(CODER_RANGE) >> group;
    narrow(range * (<u32>value & ((1 << group) - 1)), range);
  }
}

/** Zero or not; the sign; the number of bits after the leading one; the first of those; the rest raw. */
export function codeInteger(model: usize, value: i64): void {
  const last = <usize>load<u8>(model, LAST);
  let next: u32 = 0;
  if (codeBit(model + ZERO + last, value != 0)) {
    next = 2;
    if (codeBit(model + SIGN + last, value < 0)) {
      next = 4;
      value = -value;
    }
    const bits: u32 = 63 - <u32>clz(value);
    let unary: u32 = 0;
    while (unary < UNARY_MAX && codeBit(model + LENGTH + 2 * unary, bits > unary)) unary++;
    if (unary == UNARY_MAX) codeRaw(bits, 6);
    if (bits) {
      codeBit(model + SECOND_BIT + 2 * unary, <bool>(<u32>(value >>> (bits - 1)) & 1));
      codeRaw(value, bits - 1);
    }
  }
  store<u8>(model, next, LAST);
}
