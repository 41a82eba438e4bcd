// The rows that say how a log's entities are now. A timer or a message can change any entity, so each is compared with
// a copy of what was last written.

import { type Schema, wordsOf } from "../../../axion/schema.ts";
import { Column } from "../../../world/abi.ts";
import { readValue } from "../../../world/values.ts";
import type { World } from "../../../world/world.ts";
import type { TableLayout } from "./layout.ts";
import { cellOfValue, cellOfWord, type RowWriter } from "./rows.ts";
import { SEARCH, STATE_FRAME } from "./tables.ts";

const SLOT = `frame = ${STATE_FRAME} and ordinal = ?`;
const shownColumns = new WeakMap<object, number[]>();

function columnsOf({ entities }: Schema): number[] {
  if (!shownColumns.has(entities)) {
    const shown = entities
      .flatMap(({ fields }) => fields)
      .flatMap(({ column, type }) => Array.from({ length: wordsOf(type) }, (_, word) => column + word));
    shownColumns.set(entities, [...new Set([Column.type, Column.generation, ...shown])]);
  }
  return shownColumns.get(entities)!;
}

export class StateRows {
  private layout: TableLayout | undefined;
  private hasRows: boolean;
  /** The halves of each entity's words, an entity after another. */
  private copy = new Int32Array(0);
  /** By slot: its type, its entity, and the words that it is found by. */
  private written: ({ type: number; entity: number; text: string } | undefined)[] = [];

  /** `hasRows` says that the tables may hold some for this log. */
  constructor(hasRows: boolean) {
    this.hasRows = hasRows;
  }

  update(world: World, rows: RowWriter): void {
    if (this.layout !== rows.layout) {
      if (this.hasRows) rows.batch.remove(/_state$|^search$/, rows.log, `frame = ${STATE_FRAME}`);
      Object.assign(this, { layout: rows.layout, hasRows: true, copy: new Int32Array(0), written: [] });
    }
    const { used } = world;
    const width = 2 * world.schema.columns;
    if (this.copy.length < used * width) {
      const larger = new Int32Array(Math.min(2 * used, world.parameters.capacity) * width);
      larger.set(this.copy);
      this.copy = larger;
    }
    const { copy } = this;
    const changed = new Set<number>();
    for (const column of columnsOf(world.schema)) {
      const now = world.column(column);
      for (let slot = 0, at = 2 * column; slot < used; slot++, at += width) {
        if (copy[at] === now[2 * slot] && copy[at + 1] === now[2 * slot + 1]) continue;
        copy[at] = now[2 * slot];
        copy[at + 1] = now[2 * slot + 1];
        changed.add(slot);
      }
    }
    // A gap can bring a state with fewer slots.
    for (let slot = used; slot < this.written.length; slot++) {
      copy.fill(0, slot * width, (slot + 1) * width);
      changed.add(slot);
    }
    for (const slot of changed) this.write(world, rows, slot);
    this.written.length = used;
  }

  private write(world: World, rows: RowWriter, slot: number): void {
    const { batch, layout, log } = rows;
    const before = this.written[slot];
    const type = slot < world.used ? world.typeOf(slot) : -1;
    const target = layout.states[type];
    const name = target && rows.names.of(world, world.handleOf(slot));
    const entity = target && rows.entityOf(name);
    const isSame = before?.type === type && before.entity === entity;
    if (before && !isSame)
      batch.remove(layout.states[before.type].table, log, `entity = ? and ${SLOT}`, before.entity, slot);
    if (!target) {
      if (before) batch.remove(SEARCH.table, log, SLOT, slot);
      this.written[slot] = undefined;
      return;
    }
    const cells = batch.cellsOf(target);
    let text = world.schema.entities[type].name;
    cells.push(log, entity, STATE_FRAME, slot, null);
    for (const field of target.fields) {
      const at = 2 * (slot * world.schema.columns + field.column);
      let cell = cellOfWord(field.type, this.copy[at], this.copy[at + 1]);
      if (cell === undefined) cell = cellOfValue(readValue(field.type, (word) => world.get(slot, field.column + word)));
      cells.push(cell);
      if (cell && (field.type.kind === "string" || field.type.kind === "enum")) text += ` ${cell}`;
    }
    if (isSame && before.text === text) return;
    if (before) batch.remove(SEARCH.table, log, SLOT, slot);
    rows.addText(name, [STATE_FRAME, slot, null], "entity", text);
    this.written[slot] = { type, entity, text };
  }
}
