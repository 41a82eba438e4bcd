// The texts of one row's values, which are kept because most come again.

import type { GroupKeys } from "../../airlock/groups.ts";
import { type Field, type InputField, type Schema, wordsOf } from "../../axion/schema.ts";
import { CELL_INTS, FIRST_FIELD_SYMBOL } from "../../world/abi.ts";
import { Verdict } from "../../world/batch.ts";
import { endAt, symbolAt, verdictAt, wordAt } from "../../world/cells.ts";
import { formatFixed } from "../../world/decimal.ts";
import { decryptField } from "../../world/encrypted.ts";
import { fieldValue } from "../../world/state.ts";
import { readValue, type Value } from "../../world/values.ts";
import type { World } from "../../world/world.ts";
import { csvText } from "./csv.ts";

export interface CellOptions {
  /** Those of all the log's packs, whose fields share columns by name. */
  schemas: Schema[];
  format: "csv" | "jsonl";
  derived: boolean;
  /** Decrypts with these. Without them, an encrypted value is shown as it is stored. */
  groupKeys?: GroupKeys;
}

interface RowCells {
  columns: string[];
  /** By column. */
  texts: string[];
  useSchema(schema: Schema): void;
  /** Fills `texts`. False if the reading has no value to show. Backfill is shown, though no rule saw it. */
  collect(type: number, cells: Int32Array, head: number): boolean;
  /** Likewise, as the first type that has such values. */
  collectAny(cells: Int32Array, head: number): boolean;
  addDerived(type: number, world: World, entity: number): void;
}

function csvCell(value: Value, field: Field): string {
  if (value === null) return "";
  if (typeof value === "object") return csvText(JSON.stringify(value));
  return field.type.kind === "string" || field.plain === "string" ? csvText(String(value)) : String(value);
}

function columnsOf({ schemas, derived }: CellOptions): string[] {
  const fields = schemas.flatMap(({ entities }) => entities).flatMap((type) => type.fields);
  const others = derived ? fields.filter(({ role }) => role !== "input" && role !== "key") : [];
  return [...new Set([...fields.filter(({ role }) => role === "input"), ...others].map(({ name }) => name))];
}

interface Placed {
  field: Field;
  place: number;
  /** Recent values, and their texts. */
  words: Int32Array;
  shown: string[];
  last: { word: bigint | undefined; text: string };
}

const SLOT_BITS = 10;

function placeField(field: Field, columns: string[]): Placed {
  const [words, shown] = [new Int32Array(2 << SLOT_BITS), Array(1 << SLOT_BITS).fill("")];
  return { field, place: columns.indexOf(field.name), words, shown, last: { word: undefined, text: "" } };
}

function valueAt(field: Field, cells: Int32Array, cell: number): Value {
  return readValue(field.type, (word) => wordAt(cells, cell + word * CELL_INTS));
}

export function rowCells(options: CellOptions): RowCells {
  const { format, groupKeys } = options;
  const columns = columnsOf(options);
  const texts = columns.map(() => "");
  let placed: Placed[][] = [];
  let inputs: Map<number, Placed>[] = [];
  const isCsv = format === "csv";
  const show = (value: Value, field: Field): string => (isCsv ? csvCell(value, field) : JSON.stringify(value));

  function useSchema(next: Schema): void {
    placed = next.entities.map((type) =>
      type.fields.map((field) => placeField(field, columns)).filter(({ place }) => place >= 0),
    );
    inputs = placed.map((fields) => new Map(fields.map((entry) => [(entry.field as InputField).input, entry])));
  }

  function collect(type: number, cells: Int32Array, head: number): boolean {
    let any = false;
    for (let place = 0; place < texts.length; place++) texts[place] = "";
    for (let cell = head + CELL_INTS, end = endAt(cells, head); cell < end; cell += CELL_INTS) {
      const verdict = verdictAt(cells, cell);
      const entry = inputs[type]?.get(symbolAt(cells, cell) - FIRST_FIELD_SYMBOL);
      if (!entry || (verdict !== Verdict.accepted && verdict !== Verdict.backfill)) continue;
      texts[entry.place] = inputText(entry, cells, cell);
      any = true;
    }
    return any;
  }

  /** Sensors repeat few values, so each text is kept in a slot that its word picks. */
  function inputText({ field, words, shown }: Placed, cells: Int32Array, cell: number): string {
    const low = cells[cell + 2];
    const high = cells[cell + 3];
    const slot = Math.imul(low + Math.imul(high, 0x85ebca6b), 0x9e3779b1) >>> (32 - SLOT_BITS);
    if (shown[slot] && words[2 * slot] === low && words[2 * slot + 1] === high) return shown[slot];
    const value = field.type.kind === "fixed" ? formatFixed(low, high) : valueAt(field, cells, cell);
    const text = show(groupKeys ? (decryptField(field, value, groupKeys) ?? value) : value, field);
    if (wordsOf(field.type) > 1) return text;
    words[2 * slot] = low;
    words[2 * slot + 1] = high;
    shown[slot] = text;
    return text;
  }

  /** Most derived fields keep their value from one row to the next. */
  function derivedText({ field, last }: Placed, world: World, entity: number): string {
    const word = world.get(entity, field.column);
    if (word === last.word && wordsOf(field.type) === 1) return last.text;
    last.word = word;
    last.text = show(fieldValue(world, entity, field), field);
    return last.text;
  }

  function addDerived(type: number, world: World, entity: number): void {
    for (const entry of placed[type] ?? []) {
      if (entry.field.role !== "input") texts[entry.place] = derivedText(entry, world, entity);
    }
  }

  const collectAny: RowCells["collectAny"] = (cells, head) => inputs.some((_, type) => collect(type, cells, head));
  return { columns, texts, useSchema, collect, collectAny, addDerived };
}
