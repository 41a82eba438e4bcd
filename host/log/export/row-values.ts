// The texts of one row's values, with a cache, since most values come again.

import { type Field, type InputField, type Schema, wordsOf } from "../../axion/schema.ts";
import type { InputView } from "../../world/inputs.ts";
import { fieldValue } from "../../world/state.ts";
import type { Value } from "../../world/values.ts";
import type { World } from "../../world/world.ts";
import { csvText } from "./csv.ts";
import type { RowLayout } from "./prescan.ts";

export interface ValueOptions extends RowLayout {
  format: "csv" | "jsonl";
  derived: boolean;
}

/** Gives the plain value of an `@encrypted` field, if it can, and that of any other as it is. */
export type Decrypt = (field: Field, value: Value) => Value | undefined;

interface RowValues {
  columns: string[];
  /** By column. */
  texts: string[];
  useSchema(schema: Schema): void;
  /**
   * Fills `texts` with the reading's values. False if it has none to show. Backfill is shown, though no rule saw it.
   * An entity that the reading destroyed has the type -1, and takes the first that has such values.
   */
  collect(type: number, input: InputView): boolean;
  addDerived(type: number, world: World, entity: number): void;
}

function csvCell(value: Value, field: Field): string {
  if (value === null) return "";
  if (typeof value === "object") return csvText(JSON.stringify(value));
  return field.type.kind === "string" || field.plain === "string" ? csvText(String(value)) : String(value);
}

function columnsOf({ schemas, derived }: ValueOptions): string[] {
  const fields = schemas.flatMap(({ entities }) => entities).flatMap((type) => type.fields);
  const others = derived ? fields.filter(({ role }) => role !== "input" && role !== "key") : [];
  return [...new Set([...fields.filter(({ role }) => role === "input"), ...others].map(({ name }) => name))];
}

interface ColumnCache {
  field: Field;
  place: number;
  /** Recent values, and their texts. */
  words: Int32Array;
  shown: string[];
  last: { word: bigint | undefined; text: string };
}

const SLOT_BITS = 10;

function cacheFor(field: Field, columns: string[]): ColumnCache {
  const [words, shown] = [new Int32Array(2 << SLOT_BITS), Array(1 << SLOT_BITS).fill("")];
  return { field, place: columns.indexOf(field.name), words, shown, last: { word: undefined, text: "" } };
}

export function rowValues(options: ValueOptions, decrypt?: Decrypt): RowValues {
  const { format } = options;
  const columns = columnsOf(options);
  const texts = columns.map(() => "");
  let placed: ColumnCache[][] = [];
  let inputs: Map<number, ColumnCache>[] = [];
  const isCsv = format === "csv";
  const show = (value: Value, field: Field): string => (isCsv ? csvCell(value, field) : JSON.stringify(value));

  function useSchema(next: Schema): void {
    placed = next.entities.map((type) =>
      type.fields.map((field) => cacheFor(field, columns)).filter(({ place }) => place >= 0),
    );
    inputs = placed.map((fields) => new Map(fields.map((entry) => [(entry.field as InputField).input, entry])));
  }

  function collect(type: number, input: InputView): boolean {
    if (type < 0) return collectAny(input);
    let any = false;
    for (let place = 0; place < texts.length; place++) texts[place] = "";
    for (input.rewindValues(); input.nextValue(); ) {
      const entry = inputs[type]?.get(input.field);
      if (!entry || !input.isKept) continue;
      texts[entry.place] = inputText(entry, input);
      any = true;
    }
    return any;
  }

  const collectAny = (input: InputView): boolean => inputs.some((_, type) => collect(type, input));

  /** Sensors repeat few values, so each text is cached in a slot that its word picks. */
  function inputText({ field, words, shown }: ColumnCache, input: InputView): string {
    const { low, high } = input;
    const slot = Math.imul(low + Math.imul(high, 0x85ebca6b), 0x9e3779b1) >>> (32 - SLOT_BITS);
    if (shown[slot] && words[2 * slot] === low && words[2 * slot + 1] === high) return shown[slot];
    const value = input.value(field.type);
    const text = show(decrypt?.(field, value) ?? value, field);
    if (wordsOf(field.type) > 1) return text;
    words[2 * slot] = low;
    words[2 * slot + 1] = high;
    shown[slot] = text;
    return text;
  }

  /** Most derived fields keep their value from one row to the next. */
  function derivedText({ field, last }: ColumnCache, world: World, entity: number): string {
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

  return { columns, texts, useSchema, collect, addDerived };
}
