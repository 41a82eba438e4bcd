// Works out how a table is to be read.

import { type EntityType, inputFields } from "../../axion/schema.ts";
import { OrixError } from "../../base/errors.ts";
import { keyName } from "../entity-types.ts";
import { matchRank } from "../headings.ts";
import type { ReadOptions } from "../options.ts";
import type { ReadReport } from "../report.ts";
import type { Text } from "../rows.ts";
import { createValueReader } from "../values.ts";
import { type Binding, bindColumns, isPlace, namedRank, noMatchError } from "./columns.ts";
import { findKeyColumn, type KeyColumn } from "./key-column.ts";
import { findLayout, type Layout } from "./layout.ts";
import { hasComma, type Marks, statedMarks, surveyMarks } from "./marks.ts";
import { findTimeColumns, type TimeColumns } from "./time-column.ts";

/** Delimited text, or another format that was written out as such. */
export interface TableText extends Text {
  place: ReadReport["place"];
  /** The entity's name if no column gives one. */
  name: string;
}

export interface Table {
  text: TableText;
  layout: Layout;
  options: ReadOptions;
  type: EntityType;
  time: TimeColumns;
  key: KeyColumn;
  bindings: Binding[];
  namesField(heading: string): boolean;
  /** By column, once a comma has been seen in a number. */
  marks: Map<number, Marks>;
}

/** Tells whether a heading names an input of one of these types, by itself or through the user's map. */
export function fieldNamer(types: EntityType[], { map = {} }: ReadOptions): (heading: string) => boolean {
  const readers = types.flatMap(inputFields).map((field) => createValueReader(field));
  const others = ["time", ...types.map((type) => keyName(type).toLowerCase())];
  const wanted = Object.entries(map).filter(
    ([field, column]) => column && !isPlace(column) && !others.includes(field.toLowerCase()),
  );
  return (heading) =>
    wanted.some(([, column]) => namedRank(heading, column) > 0) ||
    readers.some((reader) => matchRank(heading, reader) > 0);
}

export function planTable(text: TableText, types: EntityType[], options: ReadOptions): Table {
  const namesField = fieldNamer(types, options);
  const layout = findLayout(text, namesField);
  if (!layout.fits && !Object.values(options.map ?? {}).some(Boolean)) throw noMatchError(layout, types);
  if (layout.sample.length === 0) throw new OrixError(`${text.file}: there are no rows below the header.`);
  const time = findTimeColumns(layout, options);
  const { type, bindings } = bindColumns(layout, types, time.columns, options);
  const taken = bindings.flatMap(({ column, unitColumn }) => [column, unitColumn]);
  const key = findKeyColumn(layout, type, time.columns, taken, options);
  const commas = layout.sample.some((cells) => cells.some(hasComma));
  const marks = new Map<number, Marks>();
  for (const { column, reader } of bindings) {
    if (options.decimal) marks.set(column, statedMarks(options.decimal === "comma" ? "," : "."));
    else if (commas && reader.numeric) marks.set(column, surveyMarks(layout, column));
  }
  return { text, layout, options, type, time, key, bindings, namesField, marks };
}
