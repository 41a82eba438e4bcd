// What the feed carries, as plain JSON. `log` is the name of one of the site's worlds, or of a sender.

import { type InputField, inputFields, type ValueType } from "../../axion/schema.ts";
import { isoTime } from "../../log/timeline.ts";
import { CELL_INTS, FIRST_FIELD_SYMBOL, Input, OPERAND } from "../../world/abi.ts";
import { Verdict } from "../../world/batch.ts";
import { endAt, entityAt, numberAt, symbolAt, verdictAt, wordAt, worldMsAt } from "../../world/cells.ts";
import { formatFixed } from "../../world/decimal.ts";
import type { Event } from "../../world/state.ts";
import { readValue, type Value } from "../../world/values.ts";
import type { SeenFrame } from "../frames.ts";

export interface EventItem extends Event {
  type: "event";
  /** The same at the gateway and at the hub, and for every delivery. */
  id: string;
  log: string;
  /** It corrects what was told before a restore. The store and the broker have it already. */
  restated?: true;
}

export interface OutputItem {
  type: "output";
  log: string;
  entity: string;
  field: string;
  value: Value;
  time: string;
}

/** A field, as its pack had it when the reading was made: by delivery, the pack may be another. */
export interface ItemField {
  /** The entity type. */
  of: string;
  name: string;
  kind: ValueType["kind"];
  unit?: string;
}

/**
 * The time is the reading's own, which is before its arrival if it was late. Pairs follow, of an index in `fields` and
 * an accepted or backfilled value in that field's unit. Encrypted values are left out.
 */
export type Reading = [entity: string, utcMs: number, ...pairs: Value[]];

/**
 * readings: those of one frame. derived: the derived and plain fields of their entities, at the frame's end.
 * outputs: the changes of one commit, which are also items of their own.
 */
export interface ReadingsItem {
  type: "readings" | "derived" | "outputs";
  log: string;
  fields: ItemField[];
  readings: Reading[];
}

export type Item = EventItem | OutputItem | ReadingsItem;

function idOf({ head }: SeenFrame): string {
  return Buffer.from(head).toString("hex", 0, 12);
}

export function eventItems(seen: SeenFrame): EventItem[] {
  return seen.events.map((event, i) => ({ type: "event", id: `${idOf(seen)}-${i}`, log: seen.log.device, ...event }));
}

/** An event that the site itself finds, and that is in no log. */
export function siteEvent(
  log: string,
  rule: string,
  kind: Event["kind"],
  message: string,
  utcMs: number,
  entity: string = log,
): EventItem {
  const id = `${Buffer.from(entity === log ? log : `${log}\n${entity}`).toString("base64url")}-${rule}-${kind}-${utcMs}`;
  return { type: "event", id, log, time: isoTime(utcMs), entity, rule, kind, message };
}

export function isSiteEvent({ id, log, entity, rule, kind, time }: EventItem): boolean {
  return id === siteEvent(log, rule!, kind, "", Date.parse(time) || 0, entity).id;
}

export function readingsItem(seen: SeenFrame): ReadingsItem {
  const { cells, world, names, utcOffsetMs } = seen;
  const inputs: { of: string; field: InputField; index?: number }[] = [];
  for (const type of world.schema.entities) {
    for (const field of inputFields(type)) {
      if (field.encrypted === undefined) inputs[FIRST_FIELD_SYMBOL + field.input] = { of: type.name, field };
    }
  }
  const fields: ItemField[] = [];
  const readings: Reading[] = [];
  let cell = 0;
  const word = (index: number): bigint => wordAt(cells, cell + index * CELL_INTS);
  for (let head = 0, end = 0; head < cells.length; head = end) {
    end = endAt(cells, head);
    if (symbolAt(cells, head) !== Input.reading) continue;
    const lagMs = symbolAt(cells, head + CELL_INTS) === OPERAND ? numberAt(cells, head + CELL_INTS) : 0;
    const entity = names.of(world, world.handleOf(entityAt(cells, head)));
    const reading: Reading = [entity, worldMsAt(cells, head) - lagMs + utcOffsetMs];
    for (cell = head + CELL_INTS; cell < end; cell += CELL_INTS) {
      const input = inputs[symbolAt(cells, cell)];
      const verdict = verdictAt(cells, cell);
      if (!input || (verdict !== Verdict.accepted && verdict !== Verdict.backfill)) continue;
      const { name, type, unit } = input.field;
      input.index ??= fields.push({ of: input.of, name, kind: type.kind, unit }) - 1;
      // Most are decimals, whose halves need not go through a BigInt.
      const value = type.kind === "fixed" ? formatFixed(cells[cell + 2], cells[cell + 3]) : readValue(type, word);
      reading.push(input.index, value);
    }
    if (reading.length > 2) readings.push(reading);
  }
  return { type: "readings", log: seen.log.device, fields, readings };
}
