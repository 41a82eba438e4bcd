// The pass over a file that comes before its rows: a reading's time can depend on a clock input far after it, and a
// CSV file's columns must be known at its start.

import type { Schema } from "../../axion/schema.ts";
import type { LogFile } from "../file/items.ts";
import { Scan } from "../file/scan.ts";
import type { Span } from "../timeline.ts";

export interface RowLayout {
  /** Those of all the log's packs, whose fields share columns by name. */
  schemas: Schema[];
  /** Whether any reading is backfill, or was retimed. */
  hasTimeMarks: boolean;
}

export function prescan(file: LogFile): RowLayout & { spans: Span[] } {
  const scan = new Scan(file);
  // The second pass takes chunks too, so the engine optimises that code once for both.
  for (const _chunk of scan.chunks());
  const { hasTimeMarks, spans } = scan.cursor;
  return { schemas: scan.bundles.map(({ schema }) => schema), hasTimeMarks, spans };
}
