// What a Sparkplug host has been told of one metric. Values come in two ways: a periodic scan of the world sends the
// present value, and the outbox brings every reading once its frame is sealed. A reading that a scan has sent is not
// sent again, and any other goes as history. So the host gets every change, and nearly all of them once.

import { SHOWN_MAX } from "../limits.ts";
import type { Scalar } from "./payload.ts";

export interface MetricSample {
  value: Scalar;
  utcMs: number;
  isHistorical?: boolean;
}

export class MetricTimeline {
  /** Oldest first. The last is what the host has now. */
  private readonly shown: MetricSample[];
  /** A reading that was not sent, as the next scan sent its value. It goes after all if another change lies between them. */
  private skipped: { reading: MetricSample; untilMs: number } | undefined;
  /** The latest that went as history. */
  private past: MetricSample | undefined;

  constructor(value: Scalar, utcMs: number) {
    this.shown = [{ value, utcMs }];
  }

  /** False if the host has this value already. `isInOutbox` says that readings of the metric come through the outbox. */
  show(value: Scalar, utcMs: number, isInOutbox: boolean): boolean {
    const { shown } = this;
    if (shown.at(-1)!.value === value) return false;
    if (shown.push({ value, utcMs }) > (isInOutbox ? SHOWN_MAX : 1)) shown.shift();
    return true;
  }

  /** Whether `shown` has this value, and no other value has gone as history since. */
  private isCurrent(shown: MetricSample, value: Scalar): boolean {
    const { past } = this;
    return shown.value === value && (!past || past.utcMs < shown.utcMs || past.value === value);
  }

  /** Gives what to send for a reading. A scan within `lagMs` after it counts as having sent it. */
  addReading(value: Scalar, utcMs: number, scannedMs: number, lagMs: number): MetricSample[] {
    const { shown, skipped } = this;
    if (utcMs > scannedMs && utcMs >= shown.at(-1)!.utcMs) {
      if (this.isCurrent(shown.at(-1)!, value)) return [];
      if (shown.push({ value, utcMs }) > SHOWN_MAX) shown.shift();
      return [{ value, utcMs }];
    }
    const reading = { value, utcMs, isHistorical: true };
    if (skipped && utcMs >= skipped.reading.utcMs && utcMs <= skipped.untilMs) {
      if (value === skipped.reading.value) return [];
      this.skipped = undefined;
      this.past = reading;
      return [skipped.reading, reading];
    }
    while (shown.length > 1 && shown[1].utcMs < utcMs) shown.shift();
    const isAfterFirst = shown[0].utcMs < utcMs;
    if (isAfterFirst && this.isCurrent(shown[0], value)) return [];
    const next = shown[isAfterFirst ? 1 : 0];
    if (next?.value === value && next.utcMs <= utcMs + lagMs) {
      this.skipped = { reading, untilMs: next.utcMs };
      return [];
    }
    this.past = reading;
    return [reading];
  }
}
