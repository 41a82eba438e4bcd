// The items that one consumer has refused, such as with a 400: a dead-letter queue that is retried. They are copied out
// of the outbox, so they hold up nothing. A refused item is dropped only when a later one has made it untrue, or when
// there are too many.

import type { Write } from "../../store/driver.ts";
import { addRefused, type OutboxRow, readRefused, removeRefused } from "../../store/outbox.ts";
import type { Context } from "../context.ts";
import { type Item, isAlarm, subjectOf } from "./items.ts";
import { REFUSED_A_SUBJECT_MAX, REFUSED_ITEMS_MAX } from "./limits.ts";

type Row = OutboxRow<Item>;

/** Alarms and outputs are states, so a later one replaces an earlier. Each other event stands alone. */
function keyOf({ item }: Row): string {
  return item.type === "event" && !isAlarm(item) ? item.id : subjectOf(item);
}

export class RefusedItems {
  size = 0;
  private readonly context: Context;
  private readonly consumer: string;
  /** In the order of their retries; each list is oldest first. */
  private readonly bySubject = new Map<string, Row[]>();
  private writes: Write[] = [];

  constructor(context: Context, consumer: string) {
    this.context = context;
    this.consumer = consumer;
  }

  /** Gives the positions of those that are damaged. */
  async load(): Promise<number[]> {
    const { rows, damaged } = await readRefused<Item>(this.context.store, this.consumer);
    for (const row of rows) this.insert(row);
    for (const position of damaged) this.writes.push(removeRefused(this.consumer, position));
    return damaged;
  }

  get subjects(): number {
    return this.bySubject.size;
  }

  some(test: (item: Item) => boolean): boolean {
    for (const rows of this.bySubject.values()) if (rows.some(({ item }) => test(item))) return true;
    return false;
  }

  /** Those of the subject whose turn it is to be retried. */
  next(): Row[] {
    const [[key, rows]] = this.bySubject;
    this.bySubject.delete(key);
    this.bySubject.set(key, rows);
    return [...rows];
  }

  /** Those that these rows would replace. */
  before(rows: Row[]): Row[] {
    return this.size ? [...new Set(rows.map(keyOf))].flatMap((key) => this.bySubject.get(key) ?? []) : [];
  }

  keep(row: Row): void {
    const rows = this.insert(row);
    if (!rows) return;
    this.writes.push(addRefused(this.consumer, row));
    if (rows.length > (row.item.type === "output" ? 1 : REFUSED_A_SUBJECT_MAX)) this.drop(rows[0]);
    if (this.size > REFUSED_ITEMS_MAX) this.drop(this.next()[0]);
  }

  /** The consumer has taken this row, so it must never get an earlier one of the same subject. */
  accept(row: Row): void {
    for (const earlier of this.before([row])) {
      if (earlier.position < row.position) this.drop(earlier);
      if (earlier.position === row.position) this.remove(earlier);
    }
  }

  drop(row: Row): void {
    this.remove(row);
    if (row.item.type !== "event") return;
    const reason = `it refused event ${row.item.id}, which has given way to later ones. History still has it.`;
    this.context.onNotice({ kind: "refusal", cause: "undelivered", subject: this.consumer, reason });
  }

  /** Resolves once the changes so far are on disk. */
  async save(): Promise<void> {
    if (this.writes.length) await this.context.committer.write(...this.writes.splice(0));
  }

  /** Gives the subject's rows, or undefined if it had this one already. */
  private insert(row: Row): Row[] | undefined {
    const key = keyOf(row);
    const rows = this.bySubject.get(key) ?? this.bySubject.set(key, []).get(key)!;
    if (rows.some(({ position }) => position === row.position)) return undefined;
    rows.push(row);
    this.size++;
    return rows;
  }

  private remove(row: Row): void {
    const key = keyOf(row);
    const rows = this.bySubject.get(key)!;
    rows.splice(rows.indexOf(row), 1);
    if (rows.length === 0) this.bySubject.delete(key);
    this.size--;
    this.writes.push(removeRefused(this.consumer, row.position));
  }
}
