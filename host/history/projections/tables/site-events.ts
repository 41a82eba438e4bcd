// Puts the site's own events, which are in no log, into the tables `events` and `search`. Those of one world count as
// its log of serial 0, whose frames are the positions of its alarm records.

import type { EventItem } from "../../../runtime/outbox/items.ts";
import { readLastPositions, readLogRecordsFrom, readRecord } from "../../../store/alarms.ts";
import type { Sql } from "../../../store/driver.ts";
import { PAGE_FRAMES } from "../limits.ts";
import { WORLD_PLACEHOLDERS, worldParameters } from "../logs.ts";
import type { Projection } from "../projection.ts";
import { RowBatch } from "./batch.ts";
import { entityNamesOf, RowWriter } from "./rows.ts";
import { ENTITIES, EVENTS, type LogProgress, SEARCH, type Tables, timeCell } from "./tables.ts";

const PROGRESS = `select * from logs where serial = 0 and world in (${WORLD_PLACEHOLDERS})`;
const ADD_LOG =
  "insert into logs (world, serial, first, frames, ahead_ms, head) values (?, 0, 0, 0, 0, '') returning *";

export class SiteEventProjection implements Projection {
  readonly isFull = false;
  private readonly tables: Tables;
  private readonly store: Sql;
  private worlds: string[] = [];

  constructor(tables: Tables, store: Sql) {
    this.tables = tables;
    this.store = store;
  }

  async begin(worlds: string[]): Promise<void> {
    this.worlds = worlds;
  }

  /** It needs no replay. */
  async sinkFor(): Promise<undefined> {}

  /** In transactions of its own, so it must be listed after `TableProjection`. */
  async commit(): Promise<void> {
    const { tables, store, worlds } = this;
    const parameters = worldParameters(worlds);
    const stored = await readLastPositions(store, parameters);
    const filled = new Map(
      (await tables.run<LogProgress>(PROGRESS, ...parameters)).map((row) => [row.world, row.frames - 1]),
    );
    for (const world of worlds.filter((each) => stored.get(each) !== filled.get(each))) {
      await tables.begin([world]);
      await tables.lockShapes(true);
      await this.update(world, stored.has(world));
      await tables.run("commit");
    }
  }

  private async update(world: string, hasRecords: boolean): Promise<void> {
    const { tables, store } = this;
    let [progress]: (LogProgress | undefined)[] = await tables.run<LogProgress>(PROGRESS, ...worldParameters([world]));
    // The store may have been restored from a backup. `head` is the id of the last record that has its rows.
    if (progress && (await readRecord(store, world, progress.head))?.position !== progress.frames - 1) {
      for (const { table } of [EVENTS, SEARCH, ENTITIES])
        await tables.run(`delete from ${table} where log = ?`, progress.id);
      await tables.run("delete from logs where id = ?", progress.id);
      progress = undefined;
    }
    if (hasRecords) await this.addRows(progress ?? (await tables.run<LogProgress>(ADD_LOG, world))[0]);
  }

  private async addRows({ id: log, world, frames }: LogProgress): Promise<void> {
    const { tables, store } = this;
    const rows = new RowWriter(new RowBatch(), log, world, await entityNamesOf(tables, log));
    for (let next = frames; ; ) {
      const page = await readLogRecordsFrom<EventItem>(store, world, next, PAGE_FRAMES);
      if (page.length === 0) return;
      for (const { position, record } of page) {
        if (record?.type === "event")
          rows.addEventRow(record.entity, [position, 0, timeCell(Date.parse(record.time))], record);
      }
      await rows.batch.write(tables);
      next = page.at(-1)!.position + 1;
      await tables.run("update logs set frames = ?, head = ? where id = ?", next, page.at(-1)!.id, log);
    }
  }
}
