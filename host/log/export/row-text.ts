// The text of many rows, built as bytes: joining their small strings took longer than replaying the log.

import { concatBytes, fromUtf8 } from "../../base/bytes.ts";
import { ISO_BYTES_MAX, writeIsoTime } from "../../readings/time/iso-time.ts";
import { labelTime, type Span } from "../timeline.ts";

const encoder = new TextEncoder();

export class RowText {
  private bytes = new Uint8Array(1 << 16);
  private length = 0;

  private reserve(count: number): Uint8Array {
    if (this.length + count > this.bytes.length)
      this.bytes = concatBytes([this.bytes, new Uint8Array(this.length + count)]);
    return this.bytes;
  }

  add(text: string): void {
    const start = this.length;
    const bytes = this.reserve(3 * text.length);
    let seen = 0;
    for (let i = 0; i < text.length; i++) seen |= bytes[start + i] = text.charCodeAt(i);
    this.length = start + (seen < 128 ? text.length : encoder.encodeInto(text, bytes.subarray(start)).written);
  }

  /** As `labelTime`. */
  addTime(span: Span, worldMs: number): void {
    if (span.offsetMs === undefined) this.add(labelTime(span, worldMs));
    else this.length = writeIsoTime(this.reserve(ISO_BYTES_MAX), this.length, worldMs + span.offsetMs);
  }

  drain(): string {
    const text = fromUtf8(this.bytes.subarray(0, this.length));
    this.length = 0;
    return text;
  }
}
