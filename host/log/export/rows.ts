// Watches a replay and writes a row for each reading, as CSV or JSON Lines.

import type { Schema } from "../../axion/schema.ts";
import { CELL_INTS, Input, OPERAND } from "../../world/abi.ts";
import { endAt, entityAt, numberAt, symbolAt, worldMsAt } from "../../world/cells.ts";
import { Names } from "../../world/names.ts";
import type { World } from "../../world/world.ts";
import type { Observer } from "../replay/observer.ts";
import { type Span, spanOfInput } from "../timeline.ts";
import { csvText } from "./csv.ts";
import { RowText } from "./row-text.ts";
import { type CellOptions, rowCells } from "./row-values.ts";

export interface RowOptions extends CellOptions {
  spans: Span[];
}

const CHANGES_ENTITY: number[] = [Input.spawn, Input.destroy, Input.set];

export function observe(log: string, options: RowOptions): Observer<string> {
  const { spans, format, derived } = options;
  const { columns, texts, useSchema, collect, collectAny, addDerived } = rowCells(options);
  const names = new Names(log);
  let schema: Schema | undefined;
  const isCsv = format === "csv";
  const keys = columns.map((name) => (isCsv ? "," : `,${JSON.stringify(name)}:`));
  const known: ({ type: number; name: string; text: string } | undefined)[] = [];
  let isStepped = true;
  const output = new RowText();
  if (isCsv) output.add(`time,entity${columns.map((name) => `,${name}`).join("")}\n`);

  function addRow(entityText: string, frame: number, cells: Int32Array, head: number): void {
    const lagMs = symbolAt(cells, head + CELL_INTS) === OPERAND ? numberAt(cells, head + CELL_INTS) : 0;
    output.add(isCsv ? "" : '{"time":"');
    output.addTime(spanOfInput(spans, frame, head), worldMsAt(cells, head) - lagMs);
    output.add(entityText);
    for (let place = 0; place < texts.length; place++) {
      if (!isCsv && !texts[place]) continue;
      output.add(keys[place]);
      output.add(texts[place]);
    }
    output.add(isCsv ? "\n" : "}\n");
  }

  function afterInput(world: World, frame: number, cells: Int32Array, head: number): void {
    const entity = entityAt(cells, head);
    if (CHANGES_ENTITY.includes(symbolAt(cells, head))) known[entity] = undefined;
    if (symbolAt(cells, head) !== Input.reading) return;
    if (world.schema !== schema) useSchema(world.schema);
    schema = world.schema;
    const type = world.typeOf(entity);
    const name = names.of(world, world.handleOf(entity));
    if (known[entity]?.name !== name || known[entity].type !== type) {
      known[entity] = { type, name, text: isCsv ? `,${csvText(name)}` : `","entity":${JSON.stringify(name)}` };
    }
    // An entity that this very reading destroyed has lost its type.
    if (!(type >= 0 ? collect(type, cells, head) : collectAny(cells, head))) return;
    if (derived) addDerived(type, world, entity);
    addRow(known[entity].text, frame, cells, head);
  }

  /** Without derived fields, the world is asked only who an entity is. */
  function needsSteps(cells: Int32Array): boolean {
    // A base record may bring other entities.
    if (cells.length === 0) known.length = 0;
    isStepped = derived;
    for (let head = 0; head < cells.length && !isStepped; head = endAt(cells, head)) {
      const kind = symbolAt(cells, head);
      isStepped =
        kind === Input.reading ? (known[entityAt(cells, head)]?.type ?? -1) < 0 : CHANGES_ENTITY.includes(kind);
    }
    return isStepped;
  }

  function afterFrame(_world: World, frame: number, _bytes: Uint8Array, cells: Int32Array): void {
    for (let head = 0; head < cells.length && !isStepped; head = endAt(cells, head)) {
      if (symbolAt(cells, head) !== Input.reading) continue;
      const { type, text } = known[entityAt(cells, head)]!;
      if (collect(type, cells, head)) addRow(text, frame, cells, head);
    }
  }

  return { afterInput, needsSteps, afterFrame, drain: (): string => output.drain() };
}
