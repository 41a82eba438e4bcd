// The process that query.ts starts: it brings the tables up to date, and then runs the SQL.

import { once } from "node:events";
import { getPriority, setPriority } from "node:os";
import { Worker } from "node:worker_threads";
import { OrixError, UsageError } from "../../base/errors.ts";
import { CHUNK_MS_MAX } from "../../log/limits.ts";
import { built } from "../../pack/root.ts";
import { withStore } from "../../store/open.ts";
import { sharePulse } from "../pulse.ts";
import { answer, statementOf } from "./answer.ts";
import { Filler } from "./fill.ts";
import type { Guarded } from "./guard.ts";
import { NICENESS } from "./limits.ts";
import { fileListing, storeListing } from "./listings.ts";
import type { Answer, Job, Reply } from "./query.ts";
import { openTables, worldsIn } from "./stored.ts";
import { columnsIn, faultsIn, type Tables, viewsIn } from "./tables.ts";

async function fillFrom(tables: Tables, { from, worlds }: Job): Promise<void> {
  if (typeof from === "string") {
    const listing = await fileListing(from);
    await new Filler(tables, listing).fill([listing.name]);
    const [found] = await faultsIn(tables);
    if (found) throw new OrixError(`${from}: ${found.fault} If the file was changed or damaged, get a new copy.`);
  } else if (from) {
    await withStore(from, async (store) =>
      new Filler(tables, storeListing(store)).fill(worlds ?? (await worldsIn(store, tables))),
    );
  }
}

async function listOf(tables: Tables, views: string[]): Promise<Answer> {
  const rows: Answer["rows"] = [];
  for (const view of views)
    rows.push([
      view,
      (await columnsIn(tables, view)).map((column) => column.join(" ").replace(/ any$/, "")).join(", "),
    ]);
  return { columns: ["table", "columns"], rows, isCut: false };
}

async function run(job: Job): Promise<Answer> {
  const { from, tables: location, worlds, question } = job;
  const pulse = new Int32Array(new SharedArrayBuffer(4));
  sharePulse(pulse);
  const workerData: Guarded = { pulse, patienceMs: typeof from === "string" ? CHUNK_MS_MAX : undefined };
  const guard = new Worker(built("history/query/guard.js"), { workerData });
  const tables = await openTables(location);
  await fillFrom(tables, job);
  const views = await viewsIn(tables);
  if (question.sql === undefined && !question.words) return listOf(tables, views).finally(tables.close);
  const lacks = (await faultsIn(tables)).filter(({ world }) => worlds?.includes(world) ?? true);
  await tables.close();
  const read =
    "path" in location
      ? (await import("./sqlite.ts")).readSqlite(location.path)
      : (await import("./vetted.ts")).readPostgres(location, views, worlds);
  const statement = statementOf(tables.dialect, question);
  guard.postMessage(statement.timeMs);
  await once(guard, "message");
  return { ...(await answer(read, statement, views)), ...(lacks.length ? { lacks } : {}) };
}

function replyTo(error: unknown): Reply {
  if (error instanceof OrixError) return { refusal: error.message, isUsage: error instanceof UsageError };
  const refusal = `The query tables cannot be made (${error}). Check the disk and the log, then give --rebuild.`;
  return { refusal, isUsage: false };
}

setPriority(Math.max(getPriority(), NICENESS));
process.once("message", async (job: Job) => {
  process.send!(await run(job).catch(replyTo), () => process.exit());
});
