import { UsageError } from "../../base/errors.ts";

export const MINUTE_MS = 60_000;
export const HOUR_MS = 3_600_000;
export const DAY_MS = 86_400_000;

/** How far a zone's clocks are ahead of UTC at an instant, in milliseconds. */
export type Offsets = (utcMs: number) => number;

function fixedOffsetMs(text: string): number | undefined {
  const match = /^(?:Z|UTC|GMT|(?:UTC|GMT)? ?([+\-−])(\d\d?)(?::?([0-5]\d))?(?::(\d\d))?)$/i.exec(text);
  if (!match || Number(match[2]) > 18) return undefined;
  const [, sign, hours = 0, minutes = 0, seconds = 0] = match;
  const size = Number(hours) * HOUR_MS + Number(minutes) * MINUTE_MS + Number(seconds) * 1000;
  return sign === "+" ? size : 0 - size;
}

function namedOffsets(timeZone: string): Offsets | undefined {
  // Intl takes abbreviations too, and reads BST as Bangladesh.
  if (/^[a-z]{3,4}$/i.test(timeZone)) return undefined;
  let format: Intl.DateTimeFormat;
  try {
    format = new Intl.DateTimeFormat("en-US", { timeZone, timeZoneName: "longOffset" });
  } catch {
    return undefined;
  }
  const lookUp = (utcMs: number): number => fixedOffsetMs(format.format(utcMs).split(" ").at(-1)!)!;
  // Intl takes microseconds, so it is asked only at each day's ends, and where they differ, for the moment of change.
  const days = new Map<number, { before: number; changeMs: number; after: number }>();
  return (utcMs) => {
    const number = Math.floor(utcMs / DAY_MS);
    let day = days.get(number);
    if (!day) {
      let low = number * DAY_MS;
      day = { before: lookUp(low), changeMs: low + DAY_MS, after: lookUp(low + DAY_MS) };
      while (day.before !== day.after && day.changeMs - low > 1) {
        const middle = Math.floor((low + day.changeMs) / 2);
        if (lookUp(middle) === day.before) low = middle;
        else day.changeMs = middle;
      }
      days.set(number, day);
    }
    return utcMs < day.changeMs ? day.before : day.after;
  };
}

export function findZone(zone: string): Offsets | undefined {
  const fixed = fixedOffsetMs(zone);
  return fixed === undefined ? namedOffsets(zone) : () => fixed;
}

/** For an IANA name, "UTC", or an offset such as "+05:30". Cheap enough to call for each row. */
export function zoneOffsets(zone: string): Offsets {
  const offsets = findZone(zone);
  if (offsets) return offsets;
  throw new UsageError(`"${zone}" is not a time zone. Give a name such as Europe/Berlin, or an offset such as +01:00.`);
}

/**
 * The instant at which a zone's clocks show `wallMs`. A time that they show twice is the first unless `second`; one
 * that they skip is read as if they had not changed yet.
 */
export function wallToUtc(offsets: Offsets, wallMs: number, second: boolean): number {
  const before = offsets(wallMs - DAY_MS);
  const after = offsets(wallMs + DAY_MS);
  if (before === after || offsets(wallMs - after) !== after) return wallMs - before;
  return second || offsets(wallMs - before) !== before ? wallMs - after : wallMs - before;
}
