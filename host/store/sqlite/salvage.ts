// Copies the rows that can still be read from a corrupt SQLite file into a new one. A table is read in the order of
// its rowids, and after an error the next readable row is searched for. Rows below a lost interior page are not found.

import type Sqlite from "better-sqlite3";
import type { Parameter } from "../driver.ts";
import { saveFact } from "../facts.ts";
import { MIGRATIONS } from "../migrations/all.ts";
import { refuseNewer } from "../migrations/migration.ts";
import { Connection, codeOf, Database } from "./connection.ts";
import { connect, formatOf, tablesIn } from "./file.ts";
import { applyRecords, hasLostRecords, REDO_FACT, readRedoFile, waitingRecords } from "./redo-log.ts";

/** Stands for the redo log among the names of tables. */
export const REDO_LOG = "redo log";
/** The tables that hold most of a store's bytes. */
export const HISTORY_TABLES = ["frames", "bases", "surveys"];

/** Undefined if the damaged file refuses it. */
function attempt<Result>(job: () => Result): Result | undefined {
  try {
    return job();
  } catch (error) {
    // Failures of the new file must not pass for lost rows.
    if (!codeOf(error) || /^SQLITE_(FULL|IOERR_(WRITE|FSYNC))/.test(codeOf(error))) throw error;
    return undefined;
  }
}

/** The least rowid after `failed` from which a row can be read, by exponential and then binary search. */
function nextReadable(select: Sqlite.Statement, failed: number): number | undefined {
  const isReadable = (rowid: number): boolean => attempt(() => [select.get(rowid)]) !== undefined;
  let [bad, good] = [failed, failed + 1];
  for (; !isReadable(good); [bad, good] = [good, good + (good - failed)]) if (good > 2 ** 52) return undefined;
  while (good - bad > 1) {
    const middle = Math.floor((bad + good) / 2);
    if (isReadable(middle)) good = middle;
    else bad = middle;
  }
  return good;
}

/** Whether every row was copied. */
function copyTable(from: Sqlite.Database, to: Sqlite.Database, table: string): boolean {
  const select = attempt(() => from.prepare(`select rowid, * from ${table} where rowid >= ? order by rowid`).raw());
  if (!select) return false;
  const [_rowid, ...columns] = select.columns();
  const insert = to.prepare(`insert into ${table} values (${columns.map(() => "?")})`);
  let isWhole = true;
  let next: number | undefined = 0;
  const copyRest = (): true => {
    for (const [rowid, ...row] of select.iterate(next) as Iterable<[number, ...Parameter[]]>) {
      next = Math.max(next!, rowid + 1);
      if (!attempt(() => insert.run(row))) isWhole = false;
    }
    return true;
  };
  while (next !== undefined && !attempt(copyRest)) {
    isWhole = false;
    next = nextReadable(select, next);
  }
  return isWhole;
}

/** Each frame needs its log's name. The index of names has that too, and `repairLogs` works out the rest. */
function copyLogNames(from: Sqlite.Database, to: Sqlite.Database): void {
  const select = "select id, device, number from logs indexed by sqlite_autoindex_logs_1";
  const insert =
    to.prepare(`insert or ignore into logs (id, device, number, predecessor, is_restored, first, frames, settled)
    select :id, :device, :number, :number - 1, 0, 0, coalesce(max(number) + 1, 0), coalesce(max(number) + 1, 0)
    from frames where log = :id`);
  for (const row of attempt(() => from.prepare(select).all()) ?? []) attempt(() => insert.run(row));
}

/** Applies the records up to the first that is refused, and says whether that was all of them. */
function copyRedoLog(to: Sqlite.Database, path: string): boolean {
  const connection = new Connection(to);
  const records = waitingRecords(connection, readRedoFile(path));
  attempt(() => {
    for (const record of records) applyRecords(connection, [record]);
  });
  const isWhole = !hasLostRecords(connection, path);
  connection.run([saveFact(REDO_FACT, undefined)]);
  return isWhole;
}

/** Gives the tables that have lost rows, or undefined if nothing can be read. The new file has the old one's format. */
export function salvage(path: string, toPath: string, skipped: string[]): string[] | undefined {
  const from = attempt(() => new Database(path, { readonly: true }).unsafeMode());
  let to: Sqlite.Database | undefined;
  try {
    // With this, SQLite opens a file that is shorter than its header says, or has lost part of its schema.
    const format = from && attempt(() => formatOf(from.exec("pragma writable_schema = on")));
    if (!from || !format) return undefined;
    refuseNewer(path, format, MIGRATIONS.length);
    to = connect(toPath, MIGRATIONS.slice(0, format));
    to.exec("pragma foreign_keys = off; pragma journal_mode = delete; begin");
    const lost = tablesIn(to).filter((table) => skipped.includes(table) || !copyTable(from, to!, table));
    if (lost.includes("logs")) copyLogNames(from, to);
    if (!copyRedoLog(to, path)) lost.push(REDO_LOG);
    to.exec("commit");
    return lost;
  } finally {
    from?.close();
    to?.close();
  }
}
