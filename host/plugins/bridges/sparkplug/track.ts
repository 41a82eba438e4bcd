// What a host has been told of one metric. Values reach it in two ways: a sweep of the world shows the present within
// a period, and the feed brings every reading once its frame is sealed. A reading that a sweep has shown is not sent
// again, and any other is sent as history, so the host gets every change and gets nearly all of them once.

import { SHOWN_MAX } from "../limits.ts";
import type { Scalar } from "./payload.ts";

export interface Sample {
  value: Scalar;
  utcMs: number;
  isHistorical?: boolean;
}

export class Track {
  /** Oldest first. The last is what the host has now. */
  private readonly shown: Sample[];
  /** A reading for which the next sweep's value stands, unless another change turns out to lie between them. */
  private skipped: { reading: Sample; untilMs: number } | undefined;
  /** The latest that went as history. */
  private past: Sample | undefined;

  constructor(value: Scalar, utcMs: number) {
    this.shown = [{ value, utcMs }];
  }

  /** False if the host has this value already. `isFed` says that readings of the metric come through the feed. */
  show(value: Scalar, utcMs: number, isFed: boolean): boolean {
    const { shown } = this;
    if (shown.at(-1)!.value === value) return false;
    if (shown.push({ value, utcMs }) > (isFed ? SHOWN_MAX : 1)) shown.shift();
    return true;
  }

  /** Whether the host has this value from `shown` on, with no history of another since. */
  private stands(shown: Sample, value: Scalar): boolean {
    const { past } = this;
    return shown.value === value && (!past || past.utcMs < shown.utcMs || past.value === value);
  }

  /** Gives what to send for a reading. A sweep within `lagMs` after it has nearly the right time. */
  feed(value: Scalar, utcMs: number, sweptMs: number, lagMs: number): Sample[] {
    const { shown, skipped } = this;
    if (utcMs > sweptMs && utcMs >= shown.at(-1)!.utcMs) {
      if (this.stands(shown.at(-1)!, value)) return [];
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
    if (isAfterFirst && this.stands(shown[0], value)) return [];
    const next = shown[isAfterFirst ? 1 : 0];
    if (next?.value === value && next.utcMs <= utcMs + lagMs) {
      this.skipped = { reading, untilMs: next.utcMs };
      return [];
    }
    this.past = reading;
    return [reading];
  }
}
