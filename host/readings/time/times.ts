import { UsageError } from "../../base/errors.ts";
import { clearStamp, createStamp, isDigit, type Stamp, scanStamp } from "./stamp.ts";
import { DAY_MS, type Offsets, wallToUtc, zoneOffsets } from "./zones.ts";

export type DateOrder = "dmy" | "mdy" | "ymd";

const DAYS_BEFORE = [0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365];

function civilMs(year: number, month: number, day: number): number {
  if (year < 1900 || year > 9999 || month < 1 || month > 12 || day < 1) return Number.NaN;
  const leap = (year & 3) === 0 && (year % 100 !== 0 || year % 400 === 0) ? 1 : 0;
  if (day > DAYS_BEFORE[month] - DAYS_BEFORE[month - 1] + (month === 2 ? leap : 0)) return Number.NaN;
  const past = year - 1;
  const yearStart = past * 365 + (past >> 2) - ((past / 100) | 0) + ((past / 400) | 0) - 719_162;
  return (yearStart + DAYS_BEFORE[month - 1] + (month > 2 ? leap : 0) + day - 1) * DAY_MS;
}

/** Two digits stand for 1969 to 2068, as in POSIX. */
function yearAt({ numbers, digits }: Stamp, index: number): number {
  return digits[index] === 2 ? numbers[index] + (numbers[index] < 69 ? 2000 : 1900) : numbers[index];
}

/** Whether the stamp's date is three numbers whose order it does not show. */
export function needsOrder(stamp: Stamp): boolean {
  return stamp.count === 3 && stamp.digits[0] !== 4;
}

/** The stamp's date and time of day, as if in UTC. NaN if there is no such date. */
export function wallTime(stamp: Stamp, order: DateOrder | undefined): number {
  const { numbers, count, month } = stamp;
  let dayMs = Number.NaN;
  if (month > 0) {
    const year = stamp.digits[0] === 4 ? 0 : 1;
    if (count === 2) dayMs = civilMs(yearAt(stamp, year), month, numbers[1 - year]);
  } else if (count === 3) {
    if (stamp.digits[0] === 4 || order === "ymd") dayMs = civilMs(yearAt(stamp, 0), numbers[1], numbers[2]);
    else if (order === "dmy") dayMs = civilMs(yearAt(stamp, 2), numbers[1], numbers[0]);
    else if (order === "mdy") dayMs = civilMs(yearAt(stamp, 2), numbers[0], numbers[1]);
  }
  return stamp.clockMs > 0 ? dayMs + stamp.clockMs : dayMs;
}

/** By the count of digits: the powers of ten from seconds, ms, μs or ns to ms, for dates from 1973 to 2286. */
const EPOCH_SHIFTS: (number | undefined)[] = Object.assign([], {
  9: 3,
  10: 3,
  12: 0,
  13: 0,
  15: -3,
  16: -3,
  18: -6,
  19: -6,
});

/** A count since 1970, or NaN. Its size tells its unit, unless `shift` gives the powers of ten from it to ms. */
export function epochTime(bytes: Uint8Array, start: number, end: number, shift?: number): number {
  let point = start;
  while (point < end && isDigit(bytes[point])) point++;
  // Twelve digits that start with 20 are a date and a time run together.
  if (shift === undefined && point - start === 12 && bytes[start] === 50 && bytes[start + 1] === 48) return Number.NaN;
  shift ??= EPOCH_SHIFTS[point - start];
  if (shift === undefined || point === start) return Number.NaN;
  if (point < end && bytes[point] !== 46 && bytes[point] !== 44) return Number.NaN;
  let wanted = point - start + shift;
  let ms = 0;
  for (let at = start; at < end; at++) {
    if (at === point) continue;
    if (!isDigit(bytes[at])) return Number.NaN;
    if (wanted-- > 0) ms = ms * 10 + (bytes[at] - 48);
  }
  for (; wanted > 0; wanted--) ms *= 10;
  return ms < 1e13 ? ms : Number.NaN;
}

/**
 * A count since 1970 in any notation. With six digits or fewer before an exponent, it is a spreadsheet's rounding,
 * in which the time is lost.
 */
export function epochTimeOfText(text: string, shift?: number): number {
  if (!/^\d[\d,. \u00a0\u202fe+]*$/i.test(text)) return Number.NaN;
  const [, mantissa, exponent] = /^(\d[.,]\d{6,})e\+?(\d\d?)$/i.exec(text) ?? [];
  const plain = mantissa ? String(Number(`${mantissa.replace(",", ".")}e${exponent}`)) : text;
  const bytes = Buffer.from(
    plain.replace(/^\d{1,3}(?:([,. \u00a0\u202f])\d{3})(?:\1\d{3})+/, (all) => all.replace(/\D/g, "")),
  );
  return epochTime(bytes, 0, bytes.length, shift);
}

export function stampOf(text: string): Stamp | undefined {
  const stamp = createStamp();
  const bytes = Buffer.from(text);
  return scanStamp(stamp, bytes, 0, bytes.length) ? stamp : undefined;
}

/** A time that reads the same in every locale. */
export interface PlainTime {
  ms: number;
  /** It states no zone, so `ms` is what its clock showed, as if in UTC. */
  zoneless: boolean;
}

const plainStamp = createStamp();
const plainBytes = Buffer.alloc(64);

/** Reads a count since 1970, or a date with its year first and a time of day: what programs write. */
export function plainTime(bytes: Uint8Array, start: number, end: number): PlainTime | undefined {
  if (bytes[start + 4] !== 45) {
    const ms = epochTime(bytes, start, end);
    return Number.isNaN(ms) ? undefined : { ms, zoneless: false };
  }
  clearStamp(plainStamp);
  if (!scanStamp(plainStamp, bytes, start, end) || plainStamp.vagueZone || plainStamp.clockMs < 0) return undefined;
  const [wallMs, zoneless] = [wallTime(plainStamp, undefined), Number.isNaN(plainStamp.offsetMs)];
  return Number.isNaN(wallMs) ? undefined : { ms: zoneless ? wallMs : wallMs - plainStamp.offsetMs, zoneless };
}

export function plainTimeOfText(text: string): PlainTime | undefined {
  let seen = 0;
  for (let i = 0; i < text.length && i < plainBytes.length; i++) seen |= plainBytes[i] = text.charCodeAt(i);
  return seen < 128 && text.length <= plainBytes.length ? plainTime(plainBytes, 0, text.length) : undefined;
}

/** The instants at which a zone's clocks show `wallMs`: two in the repeated hour of a clock change. */
export function instantsAt(offsets: Offsets, wallMs: number): number[] {
  const [first, second] = [wallToUtc(offsets, wallMs, false), wallToUtc(offsets, wallMs, true)];
  return first === second ? [first] : [first, second];
}

/** The instants that a lone time can mean: none, one or two. */
export function instantsOf(text: string, offsets: Offsets, order?: DateOrder): number[] {
  const plain = plainTimeOfText(text);
  if (plain) return plain.zoneless ? instantsAt(offsets, plain.ms) : [plain.ms];
  const epochMs = epochTimeOfText(text);
  if (!Number.isNaN(epochMs)) return [epochMs];
  const stamp = stampOf(text);
  if (!stamp || stamp.vagueZone) return [];
  const walls = (order ? [order] : (["dmy", "mdy"] as const)).map((each) => wallTime(stamp, each));
  const [wallMs, ...others] = new Set(walls.filter((ms) => !Number.isNaN(ms)));
  if (wallMs === undefined || others.length > 0) return [];
  return Number.isNaN(stamp.offsetMs) ? instantsAt(offsets, wallMs) : [wallMs - stamp.offsetMs];
}

/** A time that the user typed, as UTC milliseconds. */
export function parseTime(text: string, zone = "UTC"): number {
  const [utcMs] = instantsOf(text.trim(), zoneOffsets(zone));
  if (utcMs !== undefined) return utcMs;
  throw new UsageError(`"${text}" is not a time, or could be more than one. Write it as 2026-03-01T10:00:00Z.`);
}
