// Turns what a replay meets into the rows of one log.

import type { ValueType } from "../../../axion/schema.ts";
import { CELL_INTS, OPERAND } from "../../../world/abi.ts";
import { Verdict } from "../../../world/batch.ts";
import { endAt, entityAt, numberAt, symbolAt, verdictAt, wordAt, worldMsAt } from "../../../world/cells.ts";
import { formatFixed } from "../../../world/decimal.ts";
import type { FrameEvent } from "../../../world/frame.ts";
import { Names } from "../../../world/names.ts";
import type { Note } from "../../../world/notes.ts";
import { describeEvent, sourceOf } from "../../../world/state.ts";
import { readValue, type Value } from "../../../world/values.ts";
import type { World } from "../../../world/world.ts";
import type { Batch } from "./batch.ts";
import type { Layout, TypedTarget } from "./layout.ts";
import { type Cell, ENTITIES, EVENTS, NOTES, SEARCH, timeCell } from "./tables.ts";

const HALF = 2 ** 32;
/** The upper half of the word that means absent. */
const ABSENT_HIGH = -(2 ** 31);

function cellOf(value: Value): Cell {
  if (typeof value === "boolean" || typeof value === "number") return Number(value);
  return typeof value === "object" && value ? JSON.stringify(value) : value;
}

/** The double nearest to the decimal that the value prints as. */
export function realOf(low: number, high: number): number {
  const exact = high + (low >>> 0) / HALF;
  const rounded = Math.round(exact * 1e9) / 1e9;
  // Below 2^16, a double is exact to a thirty-second of the value's last bit.
  return Math.abs(high) < 65_536 && Math.abs(rounded - exact) * HALF < 0.45 ? rounded : Number(formatFixed(low, high));
}

/** The value whose first word is at `ints[at]`, and whose words are `step` apart. */
export function cellAt(type: ValueType, ints: Int32Array, at: number, step: number): Cell {
  const low = ints[at];
  const high = ints[at + 1];
  if (high === ABSENT_HIGH && low === 0) return null;
  switch (type.kind) {
    case "fixed":
      return realOf(low, high);
    case "bool":
      return low | high ? 1 : 0;
    case "int32":
    case "int64":
    case "duration":
      return Math.abs(high) < 2 ** 20 ? numberAt(ints, at - 2) : wordAt(ints, at - 2);
    default:
      return cellOf(readValue(type, (word) => wordAt(ints, at - 2 + word * step)));
  }
}

export class Rows {
  readonly log: number;
  names!: Names;
  batch!: Batch;
  layout!: Layout;
  /** The log's entities by name, and null for what is about none. */
  private readonly numbers: Map<string | null, number>;
  private entities: number;
  private readonly world: string;

  /** `entities` are those that the tables have, in the order of their numbers. */
  constructor(log: number, world: string, entities: (string | null)[]) {
    this.log = log;
    this.world = world;
    this.numbers = new Map(entities.map((name, number) => [name, number]));
    this.entities = entities.length;
  }

  openSegment(layout: Layout): void {
    this.layout = layout;
    // A gap or an upgrade can bring other entities.
    this.names = new Names(this.world);
  }

  entityOf(name: string | null): number {
    const { numbers } = this;
    if (!numbers.has(name)) {
      this.batch.cellsOf(ENTITIES).push(this.log, this.entities, name);
      numbers.set(name, this.entities++);
    }
    return numbers.get(name)!;
  }

  /** Of the inputs from `start` to `end`, among which only readings have values. */
  addReadings(world: World, frame: number, cells: Int32Array, start: number, end: number, offsetMs: number): void {
    const { inputs } = this.layout;
    let target: TypedTarget | undefined;
    let out: Cell[] = [];
    let slot = -1;
    let entity = 0;
    for (let head = start, next = start; head < end; head = next) {
      next = endAt(cells, head);
      let row = -1;
      for (let cell = head + CELL_INTS; cell < next; cell += CELL_INTS) {
        const input = inputs[symbolAt(cells, cell)];
        const verdict = verdictAt(cells, cell);
        if (!input || (verdict !== Verdict.accepted && verdict !== Verdict.backfill)) continue;
        if (row < 0) {
          if (input.target !== target) out = this.batch.cellsOf(input.target);
          target = input.target;
          if (entityAt(cells, head) !== slot) {
            slot = entityAt(cells, head);
            entity = this.entityOf(this.names.of(world, world.handleOf(slot)));
          }
          const lagMs = symbolAt(cells, head + CELL_INTS) === OPERAND ? numberAt(cells, head + CELL_INTS) : 0;
          row = out.length;
          out.push(this.log, entity, frame, head / CELL_INTS, timeCell(worldMsAt(cells, head) + offsetMs - lagMs));
          for (let i = 0; i < target.fields.length; i++) out.push(null);
        }
        if (input.target === target) out[row + input.place] = cellAt(input.field.type, cells, cell + 2, CELL_INTS);
      }
    }
  }

  addText(
    entity: string | null,
    frame: number,
    ordinal: number,
    time: string | null,
    kind: string,
    text: string,
  ): void {
    const origin = [this.log, this.entityOf(entity), frame, ordinal, time];
    this.batch.cellsOf(SEARCH).push(...origin, kind, entity, text);
  }

  addNote({ entity: about, kind, who, text, rule }: Note, frame: number, ordinal: number, utcMs: number): void {
    const [entity, time] = [about ?? null, timeCell(utcMs)];
    const origin = [this.log, this.entityOf(entity), frame, ordinal, time];
    this.batch.cellsOf(NOTES).push(...origin, kind, who, text, rule ?? null);
    this.addText(entity, frame, ordinal, time, "note", `${kind} by ${who}: ${text}`);
  }

  addEvent(world: World, event: FrameEvent, entity: string | null, [frame, ordinal]: number[], offsetMs: number): void {
    const described = describeEvent(world, this.names, event, (worldMs) => timeCell(worldMs + offsetMs));
    const { time, rule, kind, message } = described;
    const word = new Int32Array(BigInt64Array.of(event.value).buffer);
    const value = described.value === undefined ? null : cellAt(sourceOf(world.schema, event)!.value!, word, 0, 0);
    const origin = [this.log, this.entityOf(entity), frame, ordinal, time];
    this.batch.cellsOf(EVENTS).push(...origin, rule, kind, message ?? null, value);
    this.addText(entity, frame, ordinal, time, "event", [rule, kind, message].filter(Boolean).join(" "));
  }
}
