// The alarms that are on, and the alarm records: what is known of alarms but is in no log, such as the site's own
// events. Records are only ever added, so two stores merge them by union. Both are JSON.

import { type Sql, type Write, write } from "./driver.ts";
import { parseOrNothing } from "./outbox.ts";

const END = "select value from counters where name = 'alarm-records'";

/** What every record has. One of a `type` that this version does not know is kept and passed on as it is. */
export interface AlarmRecord {
  type: string;
  /** With `log`, it names the record in every store. */
  id: string;
  log: string;
  entity: string;
  /** ISO 8601 UTC. */
  time: string;
}

interface AlarmRow {
  log: string;
  entity: string;
  rule: string;
  item: string;
}

/** With no item, the alarm is off. */
export function saveAlarm(log: string, entity: string, rule: string, item?: string): Write {
  if (!item) return write("delete from alarms where log = ? and entity = ? and rule = ?", log, entity, rule);
  const sql =
    "insert into alarms values (?, ?, ?, ?) on conflict (log, entity, rule) do update set item = excluded.item";
  return write(sql, log, entity, rule, item);
}

/** An alarm whose item is damaged is still on, and its key says which it is. */
function alarmOf<Item>({ item, ...key }: AlarmRow): Item {
  const id = `${Buffer.from(JSON.stringify(key)).toString("base64url")}-damaged`;
  return (
    parseOrNothing<Item>(item) ??
    ({ type: "event", id, time: "1970-01-01T00:00:00.000Z", ...key, kind: "raised" } as Item)
  );
}

/** All, or one log's. */
export async function readAlarms<Item>(sql: Sql, log?: string): Promise<Item[]> {
  const rows = await (log === undefined
    ? sql.query<AlarmRow>("select * from alarms order by log, entity, rule")
    : sql.query<AlarmRow>("select * from alarms where log = ? order by entity, rule", log));
  return rows.map(alarmOf<Item>);
}

export async function readAlarmsOfRule<Item>(sql: Sql, rule: string): Promise<Item[]> {
  return (await sql.query<AlarmRow>("select * from alarms where rule = ?", rule)).map(alarmOf<Item>);
}

/** The next `count` alarms after this log, entity and rule. */
export async function readAlarmsAfter<Item>(sql: Sql, key: string[], count: number): Promise<Item[]> {
  const query = "select * from alarms where (log, entity, rule) > (?, ?, ?) order by log, entity, rule limit ?";
  return (await sql.query<AlarmRow>(query, ...key, count)).map(alarmOf<Item>);
}

export async function readAlarm<Item>(sql: Sql, log: string, entity: string, rule: string): Promise<Item | undefined> {
  const query = "select * from alarms where log = ? and entity = ? and rule = ?";
  return (await sql.query<AlarmRow>(query, log, entity, rule)).map(alarmOf<Item>)[0];
}

/** Those that no pack has raised: all, or those of one sender and of the logs that it forwards. */
export async function readSiteAlarms<Item>(sql: Sql, sender?: string): Promise<Item[]> {
  const query = `select * from alarms where item like '%"origin":"%'`;
  const rows = await (sender === undefined
    ? sql.query<AlarmRow>(query)
    : sql.query<AlarmRow>(`${query} and (log = ? or (log > ? and log < ?))`, sender, `${sender}/`, `${sender}0`));
  return rows.map(alarmOf<Item>);
}

export function countAlarmsByRule(sql: Sql): Promise<{ rule: string; alarms: number }[]> {
  return sql.query("select rule, count(*) as alarms from alarms group by rule");
}

/** Positions follow the order of commits, as the counter's row stays locked until then. A known record is left out. */
export function addRecords(records: AlarmRecord[]): Write[] {
  if (records.length === 0) return [];
  const count = `insert into counters values ('alarm-records', ?)
    on conflict (name) do update set value = counters.value + excluded.value`;
  const rows = records.map((record, i) => {
    const { log, id, type, entity, time } = record;
    return [records.length - i, log, id, type, entity, Date.parse(time) || 0, JSON.stringify(record)];
  });
  const sql = `insert into alarm_records values ((${END}) - ?, ?, ?, ?, ?, ?, ?) on conflict do nothing`;
  return [write(count, records.length), { sql, rows }];
}

export interface StoredRecord<Body> {
  position: number;
  log: string;
  id: string;
  /** Undefined if it is damaged. */
  record: Body | undefined;
}

async function readRecords<Body>(
  sql: Sql,
  rest: string,
  ...values: (string | number)[]
): Promise<StoredRecord<Body>[]> {
  const rows = await sql.query<StoredRecord<Body> & { body: string }>(
    `select position, log, id, body from alarm_records ${rest}`,
    ...values,
  );
  return rows.map(({ body, ...row }) => ({ ...row, record: parseOrNothing<Body>(body) }));
}

export async function readRecord<Body>(sql: Sql, log: string, id: string): Promise<StoredRecord<Body> | undefined> {
  return (await readRecords<Body>(sql, "where log = ? and id = ?", log, id))[0];
}

export function readRecordsFrom<Body>(sql: Sql, first: number, count: number): Promise<StoredRecord<Body>[]> {
  return readRecords(sql, "where position >= ? order by position limit ?", first, count);
}

/** One log's records of a type, from one time to another inclusive. */
export async function readRecordsOf<Body>(
  sql: Sql,
  log: string,
  type: string,
  fromMs: number,
  toMs: number,
): Promise<Body[]> {
  const rest = "where log = ? and type = ? and time_ms >= ? and time_ms <= ? order by time_ms, position";
  return (await readRecords<Body>(sql, rest, log, type, fromMs, toMs)).flatMap(({ record }) => record ?? []);
}

export async function hasRecords(sql: Sql, log: string): Promise<boolean> {
  return (await sql.query("select 1 from alarm_records where log = ? limit 1", log)).length > 0;
}

export function readLogRecordsFrom<Body>(
  sql: Sql,
  log: string,
  first: number,
  count: number,
): Promise<StoredRecord<Body>[]> {
  return readRecords(sql, "where log = ? and position >= ? order by position limit ?", log, first, count);
}

/** The position of the last record of each of these logs that has any. */
export async function readLastPositions(sql: Sql, logs: (string | null)[]): Promise<Map<string, number>> {
  const query = `select log, max(position) as last from alarm_records where log in (${logs.map(() => "?")}) group by log`;
  const rows = await sql.query<{ log: string; last: number }>(query, ...logs);
  return new Map(rows.map(({ log, last }) => [log, last]));
}

export async function readLogsWithRecords(sql: Sql): Promise<string[]> {
  return (await sql.query<{ log: string }>("select distinct log from alarm_records")).map(({ log }) => log);
}
