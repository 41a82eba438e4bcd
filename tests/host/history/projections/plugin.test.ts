import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { Projections } from "../../../../host/history/projections/plugin.ts";
import { write } from "../../../../host/store/driver.ts";
import { openSqlite } from "../../../../host/store/sqlite.ts";
import { until } from "../../../servers.ts";
import { siteClock } from "../../../sites.ts";
import { scratchFolder } from "../../../worlds.ts";
import { fridge, hour } from "../../runtime/stores.ts";
import { storeFrames } from "../stores.ts";

const folder = scratchFolder();

async function start() {
  const data = mkdtempSync(join(folder, "data-"));
  const location = { path: join(data, "orix.sqlite") };
  const [store, clock, notices, raised] = [openSqlite(location.path), siteClock(), [], new Map()];
  await storeFrames(store, { device: "a", serial: 1 }, [fridge])(hour());
  const alarms = { raise: ({ rule, message }) => raised.set(rule, message), clear: ({ rule }) => raised.delete(rule) };
  const context = { name: "hub", store, clock, alarms, onNotice: (notice) => notices.push(notice) };
  const projections = new Projections(context, { data, location, isLive: true });
  onTestFinished(() => Promise.all([projections.stop(), store.close()]));
  await projections.start();
  return { data, store, clock, notices, raised, projections };
}

test("a failure that lasts is an alarm, which ends with it", async () => {
  const { data, clock, notices, raised, projections } = await start();
  mkdirSync(join(data, "query", "all.sqlite"), { recursive: true });
  for (const [failures, waitMs] of [5000, 10_000, 20_000].entries()) {
    expect(raised.size).toBe(0);
    await clock.pass(waitMs);
    await until(() => notices.length > failures);
  }
  expect(raised.get("projections_failing")).toMatch(/falling behind \(unable to open.*orix query --rebuild/);
  expect(await projections.current()).toBe(false);
  rmSync(join(data, "query"), { recursive: true });
  await clock.pass(40_000);
  await until(() => raised.size === 0);
  expect(await clock.run(projections.current())).toBe(true);
});

test("a damaged log is an alarm until it is restored", async () => {
  const { store, clock, raised, projections } = await start();
  const [frame] = await store.query("select * from frames where number = 7");
  await store.commit([], [write("delete from frames where number = 7")]);
  await clock.run(projections.current());
  await until(() => raised.size > 0);
  expect([...raised]).toEqual([
    ["projections_incomplete", expect.stringMatching(/"a".*Frame 7: the store has lost it/)],
  ]);
  const cells = Object.values(frame);
  await store.commit([], [write(`insert into frames values (${cells.map(() => "?")})`, ...cells)]);
  await clock.pass(600_000);
  await until(() => raised.size === 0);
});
