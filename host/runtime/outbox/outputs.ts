// Finds the outputs that have changed, by comparing their columns with a copy. A timer or a message can change any
// entity's outputs, so whole columns are compared, as blocks of memory.

import { type Field, type Schema, wordsOf } from "../../axion/schema.ts";
import { Column } from "../../world/abi.ts";
import type { World } from "../../world/world.ts";

/** A range that differs is halved until it is this short, and then compared value by value. */
const CHUNK_INTS = 256;

function bytesOf(ints: Int32Array, start: number, end: number): Uint8Array {
  return new Uint8Array(ints.buffer, ints.byteOffset + 4 * start, 4 * (end - start));
}

function compare(now: Int32Array, copy: Int32Array, start: number, end: number, found: Set<number>): void {
  if (end - start <= CHUNK_INTS) {
    for (let i = start; i < end; i++) if (now[i] !== copy[i]) found.add(i >> 1);
  } else if (Buffer.compare(bytesOf(now, start, end), bytesOf(copy, start, end)) !== 0) {
    compare(now, copy, start, (start + end) >> 1, found);
    compare(now, copy, (start + end) >> 1, end, found);
  }
}

interface Watched {
  type: number;
  field: Field;
  copies: Int32Array[];
}

export class OutputChanges {
  private schema: Schema | undefined;
  private watched: Watched[] = [];
  private readonly generations: Int32Array[] = [];
  private readonly found = new Set<number>();

  forget(): void {
    this.schema = undefined;
  }

  private update(now: Int32Array, copies: Int32Array[], word: number): void {
    if (!copies[word] || copies[word].length < now.length) {
      const larger = new Int32Array(2 * now.length);
      larger.set(copies[word] ?? []);
      copies[word] = larger;
    }
    const before = this.found.size;
    compare(now, copies[word], 0, now.length, this.found);
    if (before + this.found.size > 0) copies[word].set(now);
  }

  findChanges(world: World, report: (entity: number, field: Field) => void): void {
    if (this.schema !== world.schema) {
      this.schema = world.schema;
      this.generations.length = 0;
      this.watched = world.schema.entities.flatMap(({ fields }, type) =>
        fields.filter(({ role }) => role === "output").map((field) => ({ type, field, copies: [] })),
      );
    }
    if (this.watched.length === 0) return;
    const { found } = this;
    this.update(world.column(Column.generation), this.generations, 0);
    const born = [...found];
    for (const { type, field, copies } of this.watched) {
      for (let word = 0; word < wordsOf(field.type); word++)
        this.update(world.column(field.column + word), copies, word);
      if (found.size === 0) continue;
      for (const entity of found) if (world.typeOf(entity) === type) report(entity, field);
      found.clear();
      for (const entity of born) found.add(entity);
    }
    if (born.length) found.clear();
  }
}
