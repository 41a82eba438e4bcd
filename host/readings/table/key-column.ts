// Which column names the entity. Row numbers must not become devices, and devices must not be merged into one.

import type { EntityType } from "../../axion/schema.ts";
import { OrixError } from "../../base/errors.ts";
import { keyName, mapped } from "../entity-types.ts";
import { bareName, best, fold, leafOf } from "../headings.ts";
import { DISTINCT_ROWS_MAX } from "../limits.ts";
import type { ReadOptions } from "../options.ts";
import { quote } from "../report.ts";
import { cellText, nextRow } from "../rows.ts";
import { columnsOf, mapOption, namedColumn, onlyColumn } from "./columns.ts";
import { isNumber, type Layout, openData } from "./layout.ts";

const DEVICE_HEADING = /^(?:device|sensor|entity|logger|probe|liveWorld|node|meter|serial)(?:id|name|no|number)?$/;

export interface KeyColumn {
  column?: number;
  /** A column with the key's name that only numbers the rows. */
  rowNumbers?: number;
  /** A column that seems to name devices. The file is refused if it turns out to name more than one. */
  suspect?: number;
}

/** Whole numbers that never repeat, over rows that are not all at one time. */
function numbersRows(layout: Layout, column: number, timeColumns: number[]): boolean {
  if (!layout.sample.every((cells) => /^\d+(?:\.0)?$/.test(cells[column] ?? ""))) return false;
  const rows = openData(layout);
  const seen = new Set<number>();
  const times = new Set<string>();
  while (seen.size < DISTINCT_ROWS_MAX && nextRow(rows)) {
    const number = Number.parseInt(cellText(rows, column), 10);
    if (Number.isNaN(number)) continue;
    if (seen.has(number)) return false;
    seen.add(number);
    if (times.size < 2) times.add(timeColumns.map((time) => cellText(rows, time)).join());
  }
  return times.size > 1;
}

/** Whether most times come on several rows, which this column's words tell apart. */
function splitsTimes({ sample }: Layout, column: number, timeColumns: number[]): boolean {
  const distinct = (columns: number[]): number =>
    new Set(sample.map((cells) => columns.map((at) => cells[at]).join())).size;
  return (
    sample.every((cells) => cells[column] && !isNumber(cells[column])) &&
    distinct(timeColumns) * 1.5 <= sample.length &&
    distinct([column]) * 1.5 <= sample.length &&
    distinct([...timeColumns, column]) === sample.length
  );
}

export function findKeyColumn(
  layout: Layout,
  type: EntityType,
  timeColumns: number[],
  taken: number[],
  options: ReadOptions,
): KeyColumn {
  const key = keyName(type);
  const wanted = mapped(options.map, key);
  if (wanted !== undefined) return wanted ? { column: namedColumn(layout, key, wanted) } : {};
  const free = columnsOf(layout).filter((column) => !timeColumns.includes(column) && !taken.includes(column));
  const name = (column: number): string => fold(leafOf(bareName(layout.headings[column])));
  // "entity" is the heading that `orix export` writes.
  const named = free.filter((column) => name(column) === fold(key) || name(column) === "entity");
  const rowNumbers = named.find((column) => name(column) !== "entity" && numbersRows(layout, column, timeColumns));
  const candidates = best(named, (column) =>
    column === rowNumbers ? 0 : layout.headings[column].includes(".") ? 1 : 2,
  );
  const column = onlyColumn(layout, key, candidates);
  if (column !== undefined) return { column };
  const suspect =
    free.find((each) => DEVICE_HEADING.test(name(each))) ?? free.find((each) => splitsTimes(layout, each, timeColumns));
  return { rowNumbers, suspect };
}

export function severalDevicesError(layout: Layout, type: EntityType, column: number, names: string[]): OrixError {
  return new OrixError(
    `${layout.file}: ${quote(layout.headings[column])} seems to name several devices, such as ${names.map(quote).join(" and ")}. ` +
      `Pass ${mapOption(layout, keyName(type), column)} to keep them apart, or --map ${keyName(type)}= to read them as one.`,
  );
}
