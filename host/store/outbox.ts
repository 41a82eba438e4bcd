// The feed's items, each consumer's position in it, and the alarms that are on. Items are JSON.

import { type Sql, type Write, write } from "./driver.ts";

const END = "select value from counters where name = 'feed'";
/** Of all the items that there have been. */
const BYTES = "select value from counters where name = 'feed-bytes'";
const IS_SERIES = `item not like '{"type":"event"%' and item not like '{"type":"output"%'`;

interface Row {
  position: number;
  item: string;
}

/** The position of the next item. */
export async function readEnd(sql: Sql): Promise<number> {
  return (await sql.query<{ value: number }>(END))[0]?.value ?? 0;
}

export async function readPositions(sql: Sql): Promise<Map<string, number>> {
  const rows = await sql.query<{ name: string; position: number }>("select name, position from consumers");
  return new Map(rows.map(({ name, position }) => [name, position]));
}

export function readItems(sql: Sql, first: number, end: number): Promise<Row[]> {
  return sql.query("select position, item from feed where position >= ? and position < ? order by 1", first, end);
}

/** The first `count` items of these types between two positions. An item's JSON starts with its type. */
export function readWanted(sql: Sql, first: number, end: number, types: string[], count: number): Promise<Row[]> {
  const query = `select position, item from feed where position >= ? and position < ?
    and (${types.map(() => "item like ?").join(" or ")}) order by 1 limit ?`;
  return sql.query(query, first, end, ...types.map((type) => `{"type":"${type}"%`), count);
}

/** Newest first. */
export function readItemsBefore(sql: Sql, end: number, count: number): Promise<Row[]> {
  return sql.query("select position, item from feed where position < ? order by 1 desc limit ?", end, count);
}

export async function readEvents<Item>(sql: Sql, first: number): Promise<Item[]> {
  const query = `select item from feed where position >= ? and item like '{"type":"event"%'`;
  return (await sql.query<{ item: string }>(query, first)).map(({ item }) => JSON.parse(item));
}

/** The counter's row stays locked until the commit, so items of several hubs appear in order, with no holes. */
export function addItems(items: string[]): Write[] {
  const count = `insert into counters values ('feed', ?), ('feed-bytes', ?)
    on conflict (name) do update set value = counters.value + excluded.value`;
  const bytes = items.reduce((sum, { length }) => sum + length, 0);
  let left = bytes;
  const rows = items.map((item, i) => {
    left -= item.length;
    return [items.length - i, left + item.length, item];
  });
  return [
    write(count, items.length, bytes),
    { sql: `insert into feed values ((${END}) - ?, (${BYTES}) - ?, ?)`, rows },
  ];
}

/** Where the last `bytes` of the feed start, or undefined if it has no more than that from `first` on. */
export async function readRecentStart(sql: Sql, first: number, bytes: number): Promise<number | undefined> {
  const query = `select position from feed where position >= ? and bytes_before >= (${BYTES}) - ? order by 1 limit 1`;
  const [recent] = await sql.query<{ position: number }>(query, first, bytes);
  const older = "select position from feed where position >= ? and position < ? limit 1";
  return recent && (await sql.query(older, first, recent.position)).length ? recent.position : undefined;
}

/** Leaves only the events and the single outputs between two positions. */
export function dropSeries(first: number, end: number): Write {
  return write(`delete from feed where position >= ? and position < ? and ${IS_SERIES}`, first, end);
}

/** The size of what `dropSeries` leaves. */
export async function readEventBytes(sql: Sql, first: number, end: number): Promise<number> {
  const query = `select coalesce(sum(length(item)), 0) as bytes from feed
    where position >= ? and position < ? and not (${IS_SERIES})`;
  return (await sql.query<{ bytes: number }>(query, first, end))[0].bytes;
}

export function dropItems(positions: number[]): Write {
  return { sql: "delete from feed where position = ?", rows: positions.map((position) => [position]) };
}

/** Each that is new starts at the present. */
export function addConsumers(names: string[]): Write {
  const sql = `insert into consumers values (?, coalesce((${END}), 0)) on conflict do nothing`;
  return { sql, rows: names.toSorted().map((name) => [name]) };
}

/** Replaces all the positions, and removes the items before `needed`. */
export function savePositions(consumers: [name: string, position: number][], needed: number): Write[] {
  const save = "insert into consumers values (?, ?) on conflict (name) do update set position = excluded.position";
  const names = consumers.map(([name]) => name);
  return [
    write(`delete from consumers where name not in (${names.map(() => "?")})`, ...names),
    { sql: save, rows: consumers },
    write("delete from feed where position < ?", needed),
  ];
}

/** With no item, the alarm is off. */
export function saveAlarm(log: string, entity: string, rule: string, item?: string): Write {
  if (!item) return write("delete from alarms where log = ? and entity = ? and rule = ?", log, entity, rule);
  const sql =
    "insert into alarms values (?, ?, ?, ?) on conflict (log, entity, rule) do update set item = excluded.item";
  return write(sql, log, entity, rule, item);
}

/** All, or one log's. */
export async function readAlarms<Item>(sql: Sql, log?: string): Promise<Item[]> {
  const rows = await (log === undefined
    ? sql.query<{ item: string }>("select item from alarms order by log, entity, rule")
    : sql.query<{ item: string }>("select item from alarms where log = ? order by entity, rule", log));
  return rows.map(({ item }) => JSON.parse(item));
}
