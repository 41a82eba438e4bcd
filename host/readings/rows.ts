// A cursor over delimited UTF-8 text (RFC 4180, with any line end and ragged rows). A row is a list of spans in the
// read buffer: making a string of each cell, as CSV libraries do, would cost more than all the rest of a run.

import { isUtf8 } from "node:buffer";
import { OrixError } from "../base/errors.ts";
import { type Bytes, encodingError } from "./bytes.ts";
import { COLUMNS_MAX, LINE_BYTES_MAX } from "./limits.ts";

const LF = 10;
const CR = 13;
const SPACE = 32;
const QUOTE = 34;

export interface Text {
  /** The name for messages. */
  file: string;
  bytes: Bytes;
  /** 0 if a header was put before the source's own lines. */
  firstLine: 0 | 1;
}

export interface Rows extends Text {
  separator: number;
  buffer: Buffer;
  /** The present row: its line, and the spans of its cells without their quotes. */
  line: number;
  count: number;
  starts: Int32Array;
  ends: Int32Array;
  nextLine: number;
  /** The buffer holds whole lines up to `limit`, so scanning a cell needs no check of bounds. */
  at: number;
  limit: number;
  filled: number;
  /** Bytes read so far. */
  position: number;
}

/** With "\n" as the separator, each line is one cell, quotes and all. */
export function openRows({ file, bytes, firstLine }: Text, separator: string): Rows {
  return {
    file,
    bytes,
    firstLine,
    separator: separator.charCodeAt(0),
    buffer: Buffer.allocUnsafe(LINE_BYTES_MAX + 1),
    line: -1,
    count: 0,
    starts: new Int32Array(COLUMNS_MAX),
    ends: new Int32Array(COLUMNS_MAX),
    nextLine: firstLine,
    at: 0,
    limit: 0,
    filled: 0,
    position: 0,
  };
}

/** Moves the unread bytes to the front and reads more. False if no further line came. */
function refill(rows: Rows): boolean {
  const { buffer } = rows;
  const checked = rows.limit - rows.at;
  const kept = buffer.copy(buffer, 0, rows.at, rows.filled);
  const room = buffer.subarray(kept, LINE_BYTES_MAX);
  const count = rows.bytes.read(room, rows.position);
  rows.at = rows.position === 0 && buffer.toString("utf8", 0, Math.min(count, 3)) === "\ufeff" ? 3 : 0;
  rows.position += count;
  rows.filled = kept + count;
  if (count < room.length) {
    if (rows.filled > 0 && buffer[rows.filled - 1] !== LF) buffer[rows.filled++] = LF;
    rows.limit = rows.filled;
  } else {
    // A last CR may be half of a CRLF.
    rows.limit = buffer[rows.filled - 1] === CR ? rows.filled - 1 : rows.filled;
    while (rows.limit > 0 && buffer[rows.limit - 1] !== LF && buffer[rows.limit - 1] !== CR) rows.limit--;
    if (rows.limit === 0) {
      throw new OrixError(
        `${rows.file}:${rows.nextLine}: this line is longer than ${LINE_BYTES_MAX >> 20} MiB. Put each row on a line.`,
      );
    }
  }
  if (!isUtf8(buffer.subarray(0, rows.limit))) {
    const lines = buffer.toString("latin1", 0, rows.limit).split(/\r\n?|\n/);
    const bad = lines.findIndex((line) => !isUtf8(Buffer.from(line, "latin1")));
    throw encodingError(`${rows.file}:${rows.nextLine + bad}`, "UTF-8");
  }
  return rows.limit - rows.at > checked;
}

/** The place of the quote that closes the one at `open`, or `limit`. */
function closingQuote(buffer: Buffer, open: number, limit: number): number {
  for (let at = open + 1; at < limit; at++) {
    if (buffer[at] === QUOTE && buffer[++at] !== QUOTE) return at - 1;
  }
  return limit;
}

function lineEnds(buffer: Buffer, start: number, end: number): number {
  let count = 0;
  for (let at = start; at < end; at++) if (buffer[at] === LF || (buffer[at] === CR && buffer[at + 1] !== LF)) count++;
  return count;
}

export function nextRow(rows: Rows): boolean {
  if (rows.at >= rows.limit && !refill(rows)) return false;
  return scanRow(rows, true);
}

function scanRow(rows: Rows, mayRefill: boolean): boolean {
  const { buffer, separator, starts, ends, limit } = rows;
  // Digits and letters come after the comma in ASCII, so one comparison passes most bytes.
  const highest = Math.max(separator, CR);
  let at = rows.at;
  let count = 0;
  let lines = 1;
  let byte: number;
  do {
    if (count === COLUMNS_MAX) {
      throw new OrixError(`${rows.file}:${rows.nextLine}: more than ${COLUMNS_MAX} columns. Put each row on a line.`);
    }
    while (buffer[at] === SPACE) at++;
    let start = at;
    let end = -1;
    if (buffer[at] === QUOTE && separator !== LF) {
      const close = closingQuote(buffer, at, limit);
      if (close === limit && mayRefill) {
        refill(rows);
        return scanRow(rows, false);
      }
      let after = close + 1;
      while (after < limit && buffer[after] === SPACE) after++;
      // Any other quote is a typed one, as in a note, and must not swallow the rows below it.
      if (after < limit && (buffer[after] === separator || buffer[after] === LF || buffer[after] === CR)) {
        lines += lineEnds(buffer, at, close);
        start++;
        end = close;
        at = after;
      }
    }
    byte = buffer[at];
    while (byte > highest || (byte !== separator && byte !== LF && byte !== CR)) byte = buffer[++at];
    starts[count] = start;
    ends[count++] = end < 0 ? at : end;
    at++;
  } while (byte !== LF && byte !== CR);
  rows.at = byte === CR && at < limit && buffer[at] === LF ? at + 1 : at;
  rows.count = count;
  rows.line = rows.nextLine;
  rows.nextLine += lines;
  return true;
}

/** Trimmed, and empty past the end of a short row. */
export function cellText(rows: Rows, column: number): string {
  if (column >= rows.count) return "";
  const text = rows.buffer.toString("utf8", rows.starts[column], rows.ends[column]).trim();
  return rows.buffer[rows.starts[column] - 1] === QUOTE ? text.replaceAll('""', '"') : text;
}

export function cellTexts(rows: Rows): string[] {
  return Array.from({ length: rows.count }, (_, column) => cellText(rows, column));
}

/** One row of comma-separated text, on one line. */
export function rowText(cells: string[]): string {
  const quoted = (cell: string): string => `"${cell.replaceAll('"', '""').replace(/[\r\n]+/g, " ")}"`;
  return `${cells.map((cell) => (/[",\r\n]/.test(cell) ? quoted(cell) : cell)).join(",")}\n`;
}
