// How much of each log the upstream hub has, and removing what is old and no longer needed.

import { type Sql, type Write, write } from "./driver.ts";
import { LOG, type LogId } from "./store.ts";

export const SAVE_ACKNOWLEDGED = `update logs set acknowledged = ? where id = ${LOG}`;

export async function readAcknowledged(sql: Sql, { device, serial }: LogId): Promise<number> {
  const rows = await sql.query<{ acknowledged: number }>(
    `select acknowledged from logs where id = ${LOG}`,
    device,
    serial,
  );
  return rows[0]?.acknowledged ?? 0;
}

export function saveAcknowledged({ device, serial }: LogId, frames: number): Write {
  return write(SAVE_ACKNOWLEDGED, frames, device, serial);
}

/** The log's base records, oldest first. */
export function readBases(sql: Sql, { device, serial }: LogId): Promise<{ number: number; worldMs: number }[]> {
  return sql.query(`select number, world_ms as "worldMs" from bases where log = ${LOG} order by 1`, device, serial);
}

/** Makes the base record `first` the log's first frame. Frame 0 stays, so that a replay of the log is known as one. */
export function dropBefore({ device, serial }: LogId, first: number): Write[] {
  return [
    write(`delete from frames where log = ${LOG} and number > 0 and number < ?`, device, serial, first),
    write(`delete from bases where log = ${LOG} and number < ?`, device, serial, first),
    write(`delete from surveys where log = ${LOG} and first < ?`, device, serial, first),
    write(`update logs set first = ? where id = ${LOG} and first < ?`, first, device, serial, first),
  ];
}
