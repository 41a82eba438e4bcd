// Tells a new reading from one that a radio, a cache or a broker has only repeated. A repeat must not reach the
// kernel, or a dead sensor would never go silent.

import { crc32 } from "node:zlib";
import { inputFields, type Schema } from "../../axion/schema.ts";
import { OrixError } from "../../base/errors.ts";
import { decodeCbor, encodeCbor } from "../../pack/cbor.ts";
import { MISSING } from "../../world/batch.ts";
import type { Found, Row } from "./message-rows.ts";
import type { Message } from "./samples.ts";
import type { Route } from "./source.ts";

const VERSION = 1;

// What is known of a field's latest value. NaN stands for no time.
const FINGERPRINT = 0;
const DEVICE_MS = 1;
const ARRIVAL_MS = 2;
const LOGGED_MS = 3;
const NUMBERS = 4;

/** Fields go by name, so that the record outlives a change of pack. Each entry is a slot and its numbers. */
type Saved = [version: number, fields: string[], firstName: number, names: string[], entries: Uint8Array];

function fingerprintOf({ targets }: Route, { target, value, text }: Found): number {
  // Even a checksum of a secret would give it away.
  if (targets[target].reader.field.encrypted) return 0;
  return Number.isNaN(value.mantissa) ? crc32(text) : 16 * value.mantissa + value.places;
}

export class Repeats {
  /** Every entity that has had a value, in the order of their first. */
  readonly names: string[] = [];
  private readonly numbers = new Map<string, number>();
  private readonly fields: string[] = [];
  /** By slot: an entity's number times the number of fields, plus the field's. */
  private latest = new Float64Array(0);
  private isChanged = new Uint8Array(0);
  private changed: number[] = [];
  private namesSaved = 0;

  constructor(schema: Schema, saved: Uint8Array[]) {
    for (const type of schema.entities) {
      for (const { input, name } of inputFields(type)) this.fields[input] = `${type.name}.${name}`;
    }
    for (const bytes of saved) this.load(decodeCbor(bytes) as Saved);
    this.namesSaved = this.names.length;
  }

  private load([version, fields, firstName, names, bytes]: Saved): void {
    if (version !== VERSION || firstName !== this.names.length) {
      throw new OrixError(`The record of repeats is not in format ${VERSION}, or a part of it is missing.`);
    }
    for (const name of names) this.numberOf(name);
    const inputs = fields.map((field) => this.fields.indexOf(field));
    const entries = new Float64Array(Uint8Array.prototype.slice.call(bytes).buffer);
    for (let at = 0; at < entries.length; at += 1 + NUMBERS) {
      const input = inputs[entries[at] % fields.length];
      const slot = Math.floor(entries[at] / fields.length) * this.fields.length + input;
      if (input >= 0) for (let i = 0; i < NUMBERS; i++) this.latest[NUMBERS * slot + i] = entries[at + 1 + i];
    }
  }

  /** All that is known; or with `changesOnly`, what is new since the last call, which may be no bytes. */
  save(changesOnly: boolean): Uint8Array {
    const firstName = changesOnly ? this.namesSaved : 0;
    const slots = changesOnly ? this.changed : [...this.isChanged.keys()].filter((slot) => this.has(NUMBERS * slot));
    if (changesOnly && slots.length === 0) return new Uint8Array(0);
    const entries = new Float64Array(slots.length * (1 + NUMBERS));
    let at = 0;
    for (const slot of slots) {
      this.isChanged[slot] = 0;
      entries[at++] = slot;
      for (let i = 0; i < NUMBERS; i++) entries[at++] = this.latest[NUMBERS * slot + i];
    }
    this.changed = [];
    this.namesSaved = this.names.length;
    return encodeCbor([VERSION, this.fields, firstName, this.names.slice(firstName), new Uint8Array(entries.buffer)]);
  }

  numberOf(name: string): number {
    const known = this.numbers.get(name);
    if (known !== undefined) return known;
    this.numbers.set(name, this.names.length);
    const slots = this.names.push(name) * this.fields.length;
    if (slots > this.isChanged.length) {
      const { latest, isChanged } = this;
      this.latest = new Float64Array(2 * NUMBERS * slots).fill(Number.NaN);
      this.isChanged = new Uint8Array(2 * slots);
      this.latest.set(latest);
      this.isChanged.set(isChanged);
    }
    return this.names.length - 1;
  }

  private has(at: number): boolean {
    return !Number.isNaN(this.latest[at + LOGGED_MS]);
  }

  private placeOf({ targets }: Route, entity: number, { target }: Found): number {
    return NUMBERS * (entity * this.fields.length + targets[target].reader.field.input);
  }

  isRepeat(route: Route, entity: number, { found, deviceMs }: Row, { arrivalMs, retained }: Message): boolean {
    const { latest } = this;
    const repeatMs = route.preset.repeatMs ?? 0;
    for (const each of found) {
      if (each.value.places === MISSING) continue;
      const at = this.placeOf(route, entity, each);
      const laterMs = (deviceMs ?? Number.NaN) - latest[at + DEVICE_MS];
      if (retained && laterMs < 0) continue;
      if (latest[at + FINGERPRINT] !== fingerprintOf(route, each)) return false;
      const isClose = !(Math.abs(laterMs) >= repeatMs) && Math.abs(arrivalMs - latest[at + ARRIVAL_MS]) < repeatMs;
      if (!isClose && (deviceMs === null ? !retained : laterMs !== 0)) return false;
    }
    return true;
  }

  /**
   * Remembers a reading, and gives its time. A second value within one tick of the device's clock is put just after
   * the first, as the kernel would otherwise take it for backfill, and a door that closed at once would stay open.
   */
  remember(route: Route, entity: number, { found, deviceMs, timeMs }: Row, arrivalMs: number): number {
    const { latest } = this;
    for (const each of found) {
      const at = this.placeOf(route, entity, each);
      if (each.value.places === MISSING || latest[at + DEVICE_MS] !== deviceMs) continue;
      timeMs = Math.max(timeMs, Math.min(latest[at + LOGGED_MS] + 1, arrivalMs));
    }
    for (const each of found) {
      const at = this.placeOf(route, entity, each);
      const isBackfill = timeMs < latest[at + LOGGED_MS] && latest[at + ARRIVAL_MS] <= arrivalMs;
      if (each.value.places === MISSING || isBackfill) continue;
      latest[at + FINGERPRINT] = fingerprintOf(route, each);
      latest[at + DEVICE_MS] = deviceMs ?? Number.NaN;
      latest[at + ARRIVAL_MS] = arrivalMs;
      latest[at + LOGGED_MS] = timeMs;
      if (!this.isChanged[at / NUMBERS]) this.changed.push(at / NUMBERS);
      this.isChanged[at / NUMBERS] = 1;
    }
    return timeMs;
  }
}
