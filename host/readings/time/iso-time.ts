// As `toISOString`, which is slow enough to double the time of an export.

import { fromUtf8, utf8 } from "../../base/bytes.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "./zones.ts";

/** A year past 9999 has a sign and six digits. */
export const ISO_BYTES_MAX = 27;

const [COLON, POINT, ZULU] = utf8(":.Z");
const scratch = new Uint8Array(ISO_BYTES_MAX);
const usualScratch = scratch.subarray(0, "1970-01-01T00:00:00.000Z".length);
/** The start of the day of the latest time, and that as text. */
let dayMs = Number.NaN;
let midnight: Uint8Array = new Uint8Array(0);

function writePair(bytes: Uint8Array, at: number, number: number): void {
  bytes[at] = 48 + ((number / 10) | 0);
  bytes[at + 1] = 48 + (number % 10);
}

/** Gives the place after the time. */
export function writeIsoTime(bytes: Uint8Array, start: number, utcMs: number): number {
  if (!(utcMs >= dayMs && utcMs < dayMs + DAY_MS)) {
    dayMs = Math.floor(utcMs / DAY_MS) * DAY_MS;
    midnight = utf8(new Date(dayMs).toJSON() ?? "?T00:00:00.000Z");
  }
  const text = midnight;
  const end = start + text.length;
  // The date and "T". The rest is quicker to write than to copy.
  for (let at = start; at < end - 13; at++) bytes[at] = text[at - start];
  bytes[end - 11] = bytes[end - 8] = COLON;
  bytes[end - 5] = POINT;
  bytes[end - 1] = ZULU;
  const ms = (utcMs - dayMs) | 0;
  writePair(bytes, end - 13, (ms / HOUR_MS) | 0);
  writePair(bytes, end - 10, ((ms / MINUTE_MS) | 0) % 60);
  writePair(bytes, end - 7, ((ms / 1000) | 0) % 60);
  writePair(bytes, end - 4, ((ms % 1000) / 10) | 0);
  bytes[end - 2] = 48 + (ms % 10);
  return end;
}

export function isoTime(utcMs: number): string {
  const length = writeIsoTime(scratch, 0, utcMs);
  return fromUtf8(length === usualScratch.length ? usualScratch : scratch.subarray(0, length));
}
