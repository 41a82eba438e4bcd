// Readings on their way into a world, as columns, so that a million rows make no garbage.
// A value is the exact decimal `mantissa / 10^places`. Bools are 0 or 1, enums their number, durations milliseconds.

import type { InputField } from "../axion/schema.ts";

/** In `places`: the row has no value for the field. */
export const MISSING = -1;
/** In `places`: the source had something that is not of the field's type. It is logged as refused. */
export const UNREADABLE = 15;

export interface ReadingBatch {
  /** The fields of one entity type. Value `f` of row `r` is at `r * fields.length + f`. */
  fields: readonly InputField[];
  rows: number;
  /** Each row's own time, in UTC milliseconds. */
  times: Float64Array;
  /** Each row's entity, as an index into `names`. */
  entities: Uint32Array;
  /** Batches of one source share this list, which only grows. */
  names: readonly string[];
  /** Safe integers. NaN sends the reader to `wide`. */
  mantissas: Float64Array;
  /** 0 to 9, as few as the value needs; or MISSING or UNREADABLE. */
  places: Int8Array;
  /** Indexes into the field's `units`. */
  units: Uint8Array;
  /** By value index: mantissas past 2^53, and the content of string, bytes and uuid values. */
  wide: Map<number, bigint | Uint8Array>;
  /** Each row's line in its source, for messages. */
  lines: Uint32Array;
  /** For a retimed row, the time that it gave, or Infinity if that was unreadable. NaN for any other row. */
  claimed?: Float64Array;
  /** The rows that are logged long after their entity's last only because a clock was wrong: that gap is no silence. */
  jumps?: number[];
  /** Each row's time of arrival, in a capture of messages. Rows are then in the order of these. */
  arrivals?: Float64Array;
}

/** What the kernel made of one value. */
export const Verdict = { accepted: 0, outOfRange: 1, wrongType: 2, backfill: 3 } as const;
export type Verdict = (typeof Verdict)[keyof typeof Verdict];

export function createBatch(fields: readonly InputField[], names: readonly string[], rowsMax: number): ReadingBatch {
  const values = rowsMax * fields.length;
  return {
    fields,
    rows: 0,
    times: new Float64Array(rowsMax),
    entities: new Uint32Array(rowsMax),
    names,
    mantissas: new Float64Array(values),
    places: new Int8Array(values).fill(MISSING),
    units: new Uint8Array(values),
    wide: new Map(),
    lines: new Uint32Array(rowsMax),
  };
}
