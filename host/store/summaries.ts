// Reads of what a log's plots are drawn from. The summaries' projection writes the table.

import type { Sql } from "./driver.ts";
import { LOG, type LogId } from "./store.ts";

/** One part of each chunk that starts from `first` to before `end`. */
export function readSummaryParts(
  sql: Sql,
  { device, serial }: LogId,
  part: string,
  first: number,
  end: number,
): Promise<{ first: number; bytes: Uint8Array }[]> {
  const text = `select first, bytes from surveys where log = ${LOG} and part = ? and first >= ? and first < ?`;
  return sql.query(text, device, serial, part, first, end);
}
