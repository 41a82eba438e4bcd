// The outbox's items, and how far each consumer has come. An item is JSON that starts with its type. Positions
// count up with no holes, except where the backlog has been trimmed.

import { hash } from "node:crypto";
import { crc32 } from "node:zlib";
import { type Parameter, type Sql, StoreDamaged, type Write, write } from "./driver.ts";
import { readFacts, saveFact } from "./facts.ts";

/** Set by a salvage of the store, which may have lost items or consumers' progress. */
export const SALVAGED_FACT = "outbox-salvaged";

const CLEARING_FACT = "cleared/";
const DROP_CLEARINGS = `delete from facts where name > 'cleared/' and name < 'cleared0'
  and not exists (select 1 from consumers, counters where counters.name = 'outbox' and consumers.position < counters.value)
  and not exists (select 1 from refused_items)`;

const END = "select value from counters where name = 'outbox'";
/** Of all the items that there have been. */
const BYTES = "select value from counters where name = 'outbox-bytes'";
const TRIMMED = "select value from counters where name = 'outbox-trimmed'";
const IS_SERIES = ["readings", "derived", "outputs"].map((type) => `item like '{"type":"${type}"%'`).join(" or ");

interface StoredRow {
  position: number;
  /** Null if it is of a type that was not asked for. */
  item: string | null;
  /** The item's CRC-32 plus its position. Null in rows of orix 0.1.0. */
  checksum: number | null;
}

export interface OutboxRow<Item> {
  position: number;
  item: Item;
}

export interface OutboxPage<Item> {
  rows: OutboxRow<Item>[];
  /** The positions of items that are changed, unreadable, or missing though they were never trimmed. */
  damaged: number[];
}

export interface ConsumerProgress {
  /** Every item before this has been delivered. */
  position: number;
  /** The same, for each lane that is further on. */
  lanes: [lane: string, position: number][];
}

/** The position of the next item. */
export async function readEnd(sql: Sql): Promise<number> {
  return (await sql.query<{ value: number }>(END))[0]?.value ?? 0;
}

export function parseOrNothing<Value>(text: string): Value | undefined {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

function itemOf<Item>({ position, item, checksum }: StoredRow): Item | undefined {
  return checksum === null || checksum === crc32(item!) + position ? parseOrNothing(item!) : undefined;
}

async function queryOrNothing(sql: Sql, query: string, ...parameters: Parameter[]): Promise<StoredRow[] | undefined> {
  return sql.query<StoredRow>(query, ...parameters).catch((error) => {
    if (error instanceof StoreDamaged) return undefined;
    throw error;
  });
}

/** `found` is what one query gave for all the positions. Each that it lacks is looked up alone, to get round damage. */
async function pageOf<Item>(
  sql: Sql,
  positions: number[],
  select: string,
  found: StoredRow[] | undefined,
): Promise<OutboxPage<Item>> {
  const page: OutboxPage<Item> = { rows: [], damaged: [] };
  let byPosition: Map<number, StoredRow> | undefined;
  let trimmedEnd: number | undefined;
  for (const [i, position] of positions.entries()) {
    let row = found?.[i];
    if (row?.position !== position) {
      byPosition ??= new Map(found?.map((each) => [each.position, each]));
      row = byPosition.get(position);
    }
    if (!row) {
      trimmedEnd ??= (await sql.query<{ value: number }>(TRIMMED))[0]?.value ?? 0;
      if (found && position < trimmedEnd) continue;
      const alone = await queryOrNothing(sql, `${select} where position = ?`, position);
      if (alone?.length === 0 && position < trimmedEnd) continue;
      row = alone?.[0];
    }
    if (row?.item === null) continue;
    const item = row && itemOf<Item>(row);
    if (item) page.rows.push({ position, item });
    else page.damaged.push(position);
  }
  return page;
}

/** Between two positions. Types are left out, not picked, so that an item whose type is damaged is still checked. */
export async function readItems<Item>(
  sql: Sql,
  first: number,
  end: number,
  unwantedTypes: string[] = [],
): Promise<OutboxPage<Item>> {
  const isUnwanted = unwantedTypes.map((type) => `item like '{"type":"${type}"%'`).join(" or ") || "1 = 0";
  const select = `select position, case when ${isUnwanted} then null else item end as item, checksum from outbox`;
  const found = await queryOrNothing(sql, `${select} where position >= ? and position < ?`, first, end);
  const positions = Array.from({ length: end - first }, (_, i) => first + i);
  return pageOf(sql, positions, select, found);
}

export async function readItemsAt<Item>(sql: Sql, positions: number[]): Promise<OutboxPage<Item>> {
  const select = "select position, item, checksum from outbox";
  // Padded to a power of two, since each length of the list is a prepared statement of its own.
  const list = Array.from({ length: 2 ** Math.ceil(Math.log2(positions.length)) }, (_, i) => positions[i] ?? -1);
  const found = await queryOrNothing(sql, `${select} where position in (${list.map(() => "?")})`, ...list);
  return pageOf(sql, positions, select, found);
}

/** Newest first. */
export async function readPositionsBefore(sql: Sql, end: number, count: number): Promise<number[]> {
  const query = "select position from outbox where position < ? order by 1 desc limit ?";
  return (await sql.query<StoredRow>(query, end, count)).map(({ position }) => position);
}

/** The counter's row stays locked until the commit, so items of several hubs appear in order, with no holes. */
export function addItems(items: string[]): Write[] {
  const count = `insert into counters values ('outbox', ?), ('outbox-bytes', ?)
    on conflict (name) do update set value = counters.value + excluded.value`;
  const insert = `insert into outbox select value - ?, (${BYTES}) - ?, ?, value + ? from counters where name = 'outbox'`;
  const bytes = items.reduce((sum, { length }) => sum + length, 0);
  let left = bytes;
  const rows = items.map((item, i) => {
    left -= item.length;
    return [items.length - i, left + item.length, item, crc32(item) - (items.length - i)];
  });
  return [write(count, items.length, bytes), { sql: insert, rows }];
}

/** Where the last `bytes` of the outbox start, or undefined if it has no more than that from `first` on. */
export async function readRecentStart(sql: Sql, first: number, bytes: number): Promise<number | undefined> {
  const query = `select position from outbox where position >= ? and bytes_before >= (${BYTES}) - ? order by 1 limit 1`;
  const [recent] = await sql.query<{ position: number }>(query, first, bytes);
  const older = "select position from outbox where position >= ? and position < ? limit 1";
  return recent && (await sql.query(older, first, recent.position)).length ? recent.position : undefined;
}

/** From now on, an item that is missing before `end` was trimmed, and is no sign of damage. */
function markTrimmed(end: number): Write {
  const sql = `insert into counters values ('outbox-trimmed', ?)
    on conflict (name) do update set value = excluded.value where counters.value < excluded.value`;
  return write(sql, end);
}

/** Leaves only the events and the single outputs between two positions. */
export function dropSeries(first: number, end: number): Write[] {
  return [
    markTrimmed(end),
    write(`delete from outbox where position >= ? and position < ? and (${IS_SERIES})`, first, end),
  ];
}

/** The size of what `dropSeries` leaves. */
export async function readEventBytes(sql: Sql, first: number, end: number): Promise<number> {
  const query = `select coalesce(sum(length(item)), 0) as bytes from outbox
    where position >= ? and position < ? and not (${IS_SERIES})`;
  return (await sql.query<{ bytes: number }>(query, first, end))[0].bytes;
}

export function dropItems(positions: number[]): Write[] {
  const drop = { sql: "delete from outbox where position = ?", rows: positions.map((position) => [position]) };
  return [markTrimmed(Math.max(...positions) + 1), drop];
}

/** Each that is new starts at the present. */
export function addConsumers(names: string[]): Write {
  const sql = `insert into consumers values (?, coalesce((${END}), 0), '[]') on conflict do nothing`;
  return { sql, rows: names.toSorted().map((name) => [name]) };
}

export async function readProgress(sql: Sql): Promise<Map<string, ConsumerProgress>> {
  const rows = await sql.query<{ name: string; position: number; lanes: string }>("select * from consumers");
  return new Map(rows.map(({ name, position, lanes }) => [name, { position, lanes: parseOrNothing(lanes) ?? [] }]));
}

/** Replaces every consumer's progress, and removes the items before `needed`. */
export function saveProgress(consumers: [name: string, progress: ConsumerProgress][], needed: number): Write[] {
  const save = `insert into consumers values (?, ?, ?)
    on conflict (name) do update set position = excluded.position, lanes = excluded.lanes`;
  const names = consumers.map(([name]) => name);
  const marks = names.map(() => "?");
  return [
    write(`delete from consumers where name not in (${marks})`, ...names),
    write(`delete from refused_items where consumer not in (${marks})`, ...names),
    { sql: save, rows: consumers.map(([name, { position, lanes }]) => [name, position, JSON.stringify(lanes)]) },
    write("delete from outbox where position < ?", needed),
    write(DROP_CLEARINGS),
  ];
}

/** The copies of the items that a consumer has refused, oldest first. */
export async function readRefused<Item>(sql: Sql, consumer: string): Promise<OutboxPage<Item>> {
  const select = "select position, item, checksum from refused_items";
  const found = (await queryOrNothing(sql, `${select} where consumer = ? order by position`, consumer)) ?? [];
  const positions = found.map(({ position }) => position);
  return pageOf(sql, positions, select, found);
}

export function addRefused(consumer: string, { position, item }: OutboxRow<object>): Write {
  const text = JSON.stringify(item);
  const sql = "insert into refused_items values (?, ?, ?, ?) on conflict do nothing";
  return write(sql, consumer, position, text, crc32(text) + position);
}

export function removeRefused(consumer: string, position: number): Write {
  return write("delete from refused_items where consumer = ? and position = ?", consumer, position);
}

/**
 * The list of alarms has a copy of each `raised`, should its item be damaged. This is the copy of an alarm's latest
 * `cleared`, which stays until every consumer has taken every item.
 */
export function saveClearing(subject: string, item: object): Write {
  return saveFact(CLEARING_FACT + hash("sha1", subject), item);
}

export async function readClearings<Item>(sql: Sql): Promise<Item[]> {
  return [...(await readFacts<Item>(sql, CLEARING_FACT)).values()];
}
