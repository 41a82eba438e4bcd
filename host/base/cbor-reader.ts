// Reads the subset of CBOR (RFC 8949) that logs use. A general decoder will not do: the chain needs each item's
// exact extent, and an item must have one spelling only, so anything but the shortest form is refused.

import { OrixError } from "./errors.ts";

export const Major = { unsigned: 0, negative: 1, bytes: 2, text: 3, array: 4 } as const;
const NULL = 0xf6;
/** The 64-bit word that is written as null. */
const NULL_WORD = -(2n ** 63n);
const utf8 = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

export class Malformed extends OrixError {}

/** The bytes end inside an item. */
export class Truncated extends Malformed {}

export class Reader {
  readonly source: Uint8Array;
  at: number;
  /** The halves of the last head's argument. */
  private high = 0;
  private low = 0;

  constructor(source: Uint8Array, at = 0) {
    this.source = source;
    this.at = at;
  }

  /** The major type of the next item. */
  peek(): number {
    this.need(1);
    return this.source[this.at] >> 5;
  }

  private need(bytes: number): void {
    if (this.at + bytes > this.source.length) throw new Truncated("it is cut short");
  }

  private head(major: number): void {
    if (this.peek() !== major) throw new Malformed("an item has the wrong type");
    const info = this.source[this.at++] & 31;
    let high = 0;
    let low = info;
    if (info >= 24) {
      if (info > 27) throw new Malformed("an item has no definite length");
      const bytes = 1 << (info - 24);
      this.need(bytes);
      low = 0;
      for (let i = 0; i < bytes; i++) {
        high = (high << 8) | (low >>> 24);
        low = (low << 8) | this.source[this.at++];
      }
      const isShortest = bytes === 8 ? high !== 0 : bytes === 1 ? low >= 24 : low >>> (4 * bytes) !== 0;
      if (!isShortest) throw new Malformed("a number is not in its shortest form");
    }
    this.high = high;
    this.low = low;
  }

  /** An unsigned number, or with another major type, a length. */
  count(major: number = Major.unsigned): number {
    this.head(major);
    if (this.high === 0 && this.low >= 0) return this.low;
    if (this.high >>> 21) throw new Malformed("a number is too large");
    return this.high * 2 ** 32 + (this.low >>> 0);
  }

  array(length: number): void {
    if (this.count(Major.array) !== length) throw new Malformed(`an array does not have ${length} items`);
  }

  bytes(length?: number, major: number = Major.bytes): Uint8Array {
    const found = this.count(major);
    if (length !== undefined && found !== length) throw new Malformed(`a digest does not have ${length} bytes`);
    this.need(found);
    this.at += found;
    return this.source.subarray(this.at - found, this.at);
  }

  text(): string {
    const bytes = this.bytes(undefined, Major.text);
    try {
      return utf8.decode(bytes);
    } catch {
      throw new Malformed("a text is not UTF-8");
    }
  }

  /** Passes over a null, if one is next. */
  isNull(): boolean {
    this.need(1);
    if (this.source[this.at] !== NULL) return false;
    this.at++;
    return true;
  }

  /** A 64-bit word, of which null is the absent one, into two halves of `target`. */
  wordInto(target: Int32Array, index: number): void {
    if (this.isNull()) {
      target[index] = 0;
      target[index + 1] = 1 << 31;
      return;
    }
    const flip = this.peek() === Major.negative ? -1 : 0;
    this.head(flip ? Major.negative : Major.unsigned);
    if (this.high < 0) throw new Malformed("a number is too large");
    target[index] = this.low ^ flip;
    target[index + 1] = this.high ^ flip;
  }

  word(): bigint {
    if (this.isNull()) return NULL_WORD;
    this.wordInto(wordHalves, 0);
    return wordWhole[0];
  }

  /** An array of at most `lengthMax` items. */
  list<Item>(lengthMax: number, read: () => Item): Item[] {
    const length = this.count(Major.array);
    if (length > lengthMax) throw new Malformed(`an array has over ${lengthMax} items`);
    const items: Item[] = [];
    while (items.length < length) items.push(read());
    return items;
  }

  /** Refuses anything after the last item. */
  end(): void {
    if (this.at < this.source.length) throw new Malformed("it goes on after its end");
  }

  /** An array of arrays of words, as it is written. */
  table(): Uint8Array {
    const start = this.at;
    for (let rows = this.count(Major.array); rows > 0; rows--) {
      for (let left = this.count(Major.array); left > 0; left--) this.wordInto(wordHalves, 0);
    }
    return this.source.subarray(start, this.at);
  }
}

const wordWhole = new BigInt64Array(1);
const wordHalves = new Int32Array(wordWhole.buffer);
