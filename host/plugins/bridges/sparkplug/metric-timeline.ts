// What a Sparkplug host has been told of one metric. Values come in two ways: a periodic scan of the world sends the
// present value, and the outbox brings every reading once its frame is sealed. A reading that a scan has sent is not
// sent again, and any other goes as history. So the host gets every change, and nearly all of them once.

import { SENT_SAMPLES_MAX } from "../limits.ts";
import type { Scalar } from "./payload.ts";

export interface MetricSample {
  value: Scalar;
  utcMs: number;
  isHistorical?: boolean;
}

export class MetricTimeline {
  /** Oldest first. The last is what the host has now. */
  private readonly sent: MetricSample[];
  /** A reading that was not sent, as the next scan sent its value. It goes after all if another change lies between them. */
  private skipped: { reading: MetricSample; untilMs: number } | undefined;
  /** The latest that went as history. */
  private lastHistorical: MetricSample | undefined;

  constructor(value: Scalar, utcMs: number) {
    this.sent = [{ value, utcMs }];
  }

  /** False if the host has this value already. `isInOutbox` says that readings of the metric come through the outbox. */
  addScanned(value: Scalar, utcMs: number, isInOutbox: boolean): boolean {
    const { sent } = this;
    if (sent.at(-1)!.value === value) return false;
    if (sent.push({ value, utcMs }) > (isInOutbox ? SENT_SAMPLES_MAX : 1)) sent.shift();
    return true;
  }

  /** Whether `sent` has this value, and no other value has gone as history since. */
  private isCurrent(sent: MetricSample, value: Scalar): boolean {
    const { lastHistorical } = this;
    return (
      sent.value === value && (!lastHistorical || lastHistorical.utcMs < sent.utcMs || lastHistorical.value === value)
    );
  }

  /** Gives what to send for a reading. A scan within `lagMs` after it counts as having sent it. */
  addReading(value: Scalar, utcMs: number, scannedMs: number, lagMs: number): MetricSample[] {
    const { sent, skipped } = this;
    if (utcMs > scannedMs && utcMs >= sent.at(-1)!.utcMs) {
      if (this.isCurrent(sent.at(-1)!, value)) return [];
      if (sent.push({ value, utcMs }) > SENT_SAMPLES_MAX) sent.shift();
      return [{ value, utcMs }];
    }
    const reading = { value, utcMs, isHistorical: true };
    if (skipped && utcMs >= skipped.reading.utcMs && utcMs <= skipped.untilMs) {
      if (value === skipped.reading.value) return [];
      this.skipped = undefined;
      this.lastHistorical = reading;
      return [skipped.reading, reading];
    }
    while (sent.length > 1 && sent[1].utcMs < utcMs) sent.shift();
    const isAfterFirst = sent[0].utcMs < utcMs;
    if (isAfterFirst && this.isCurrent(sent[0], value)) return [];
    const next = sent[isAfterFirst ? 1 : 0];
    if (next?.value === value && next.utcMs <= utcMs + lagMs) {
      this.skipped = { reading, untilMs: next.utcMs };
      return [];
    }
    this.lastHistorical = reading;
    return [reading];
  }
}
