// A stepped clock must give a reading or an alarm the same time in every output.

import { expect, test } from "vitest";
import { Reader } from "../../../host/base/cbor-reader.ts";
import { queryFile } from "../../../host/history/query/query.ts";
import { exportLog } from "../../../host/log/node/export.ts";
import { emptyCommit } from "../../../host/runtime/commit.ts";
import { readingsItem } from "../../../host/runtime/outbox/items.ts";
import { LogAppender } from "../../../host/runtime/outbox/log-appender.ts";
import { Replica } from "../../../host/runtime/replica.ts";
import { readFrame } from "../../../host/world/frame.ts";
import { fridgePack, MINUTE, startWorld } from "../../worlds.ts";
import { at, historian, iso } from "./logs.ts";

const fridge = await fridgePack();
const { fileOf, open } = historian(fridge);

// One frame: warm from minute 0, so the alarm is raised at 15. At 20 the clock jumps two hours, and at 145 it is cold.
const log = startWorld(fridge);
log.read(0, { temperature: 9 });
log.read(20 * MINUTE, { temperature: 12 });
log.recorder.setClock(at(140));
log.read(145 * MINUTE, { temperature: 4 });
log.read(150 * MINUTE, { temperature: 5 });
const path = fileOf(log);
const history = await open(path);
const READINGS = [0, 20, 145, 150];
const EVENTS = [15, 145];

test("in an export", async () => {
  let text = "";
  for await (const piece of exportLog(path, { format: "jsonl" })) text += piece;
  const rows = text.trim().split("\n");
  expect(rows.map((row) => JSON.parse(row).time)).toEqual(READINGS.map(iso));
});

test("in events, plots and reports", async () => {
  expect((await history.events()).map(({ time }) => time)).toEqual(EVENTS.map(iso));
  const { times, values } = await history.series({ field: "temperature" });
  expect([9, 12, 4, 5].map((value) => times[values.indexOf(value)])).toEqual(READINGS.map(at));
  const [{ alarms, fields }] = (await history.report()).entities;
  expect(alarms).toMatchObject([{ raisedMs: at(15), clearedMs: at(145) }]);
  expect(fields[0]).toMatchObject({ highest: { value: 12, atMs: at(20) }, lowest: { value: 4, atMs: at(145) } });
});

test("in queries", async () => {
  const timesIn = async (table) =>
    (await queryFile(path, { sql: `select time from ${table} order by time` })).rows.flat();
  expect(await timesIn("fridge_readings")).toEqual(READINGS.map(iso));
  expect(await timesIn("events")).toEqual(EVENTS.map(iso));
});

test("in what a hub delivers", () => {
  const record = { device: "a", serial: 1, frames: 0, settled: 0 };
  const replica = new Replica(record, () => log.world.kernel);
  const [readings, events] = [[], []];
  const watch = new LogAppender(record, (seen) => {
    readings.push(...readingsItem(seen).readings.map(([, utcMs]) => utcMs));
    events.push(...seen.events.map(({ time }) => time));
  });
  for (const { bytes, head } of log.frames)
    watch.addFrame(replica.append(readFrame(new Reader(bytes)), head), at(999), emptyCommit());
  expect(log.frames).toHaveLength(2);
  expect(readings).toEqual(READINGS.map(at));
  expect(events).toEqual(EVENTS.map(iso));
});
