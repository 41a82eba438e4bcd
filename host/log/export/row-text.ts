// The text of many rows, built as bytes: joining their small strings took longer than replaying the log.

import { ISO_BYTES_MAX, writeIsoTime } from "../../readings/time/iso-time.ts";
import { labelTime, type Span } from "../timeline.ts";

export class RowText {
  private bytes = Buffer.allocUnsafe(1 << 16);
  private length = 0;

  private reserve(count: number): Buffer {
    if (this.length + count > this.bytes.length) this.bytes = Buffer.concat([this.bytes], 2 * (this.length + count));
    return this.bytes;
  }

  add(text: string): void {
    const start = this.length;
    const bytes = this.reserve(3 * text.length);
    let seen = 0;
    for (let i = 0; i < text.length; i++) seen |= bytes[start + i] = text.charCodeAt(i);
    this.length = start + (seen < 128 ? text.length : bytes.write(text, start));
  }

  /** As `labelTime`. */
  addTime(span: Span, worldMs: number): void {
    if (span.offsetMs === undefined) this.add(labelTime(span, worldMs));
    else this.length = writeIsoTime(this.reserve(ISO_BYTES_MAX), this.length, worldMs + span.offsetMs);
  }

  drain(): string {
    const text = this.bytes.toString("utf8", 0, this.length);
    this.length = 0;
    return text;
  }
}
