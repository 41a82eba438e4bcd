import { join } from "node:path";
import { text } from "node:stream/consumers";
import { parse } from "csv-parse/sync";
import { expect, test } from "vitest";
import { exportLog } from "../../../../host/log/node/export.ts";
import { FIRST_FIELD_SYMBOL, Input } from "../../../../host/world/abi.ts";
import { Cells } from "../../../../host/world/cells.ts";
import { EPOCH, fridgePack, HOUR, MINUTE, scratchFolder, startWorld, writeLog } from "../../../worlds.ts";

const fridge = await fridgePack();
const path = join(scratchFolder(), "log.orix");

function exported(log, options) {
  log.world.seal();
  return text(exportLog(writeLog(path, fridge, log.frames), options));
}

test("each reading gives a row, at its own time, without the values that were refused", async () => {
  const log = startWorld(fridge);
  log.read(0, { temperature: -4.123456789, "door.open": true });
  log.read(1001, { temperature: -127 });
  log.read(2002, { temperature: 85, "door.open": false });
  log.read(3003, { temperature: 5 }, { arrival: HOUR });
  log.read(1500, { temperature: 6 }, { arrival: HOUR });
  expect(await exported(log)).toBe(`time,entity,temperature,door.open,timeMark,claimedTime
2026-01-01T00:00:00.000Z,a,-4.123456789,true,,
2026-01-01T00:00:02.002Z,a,,false,,
2026-01-01T00:00:03.003Z,a,5,,,
2026-01-01T00:00:01.500Z,a,6,,backfill,
`);
});

test("derived fields are those just after each reading", async () => {
  const log = startWorld(fridge);
  for (const [minute, temperature] of [4, 6, 5].entries()) log.read(minute * MINUTE, { temperature });
  const rows = (await exported(log, { derived: true, format: "jsonl" }))
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(rows.map(({ warmest }) => warmest)).toEqual(["4", "6", "6"]);
  expect(rows[0]).toEqual({
    time: "2026-01-01T00:00:00.000Z",
    entity: "a",
    temperature: "4",
    smooth: "4",
    warmest: "4",
    buzzer: false,
  });
});

test("over many frames, rows keep their time, value and entity, when a slot changes hands too", async () => {
  const log = startWorld(fridge, { batch: 7 });
  const expected = [];
  for (let i = 0; i < 3000; i++) {
    if (i === 2000) log.world.input(Input.destroy, 0, log.world.nowMs);
    const [ms, temperature] = [i * 60_007, (((i * 37) % 9000) - 4000) / 100];
    const entity = i % 3 ? "Süd 冷" : i < 2000 ? "old" : "new";
    log.read(ms, { temperature }, { entity });
    expected.push({ time: new Date(EPOCH + ms).toISOString(), entity, temperature: String(temperature) });
  }
  const lines = (await exported(log, { format: "jsonl" })).trim().split("\n");
  expect(lines.map((line) => JSON.parse(line))).toEqual(expected);
});

test("names stay text in a spreadsheet", async () => {
  const log = startWorld(fridge);
  const names = ["=1+1", "+x", "-x", "@x", " =x", "\tx", 'a,"b"\nc', "x;=1"];
  for (const entity of names) log.read(0, { temperature: -1 }, { entity });
  const rows = parse(await exported(log), { columns: true });
  expect(rows.map(({ entity }) => entity)).toEqual([...names.slice(0, 6).map((name) => `'${name}`), ...names.slice(6)]);
  expect(rows[0].temperature).toBe("-1");
});

test("readings before a boot's first clock get its time; those of a boot with none get bounds", async () => {
  const log = startWorld(fridge);
  const { world } = log;
  const read = (minute) =>
    world.apply(
      new Cells()
        .begin(Input.reading, 0, minute * MINUTE)
        .add(FIRST_FIELD_SYMBOL, 0, 4)
        .view(),
    );
  log.read(0, { temperature: 4 });
  world.input(Input.boot, 0, 0);
  read(1);
  world.input(Input.boot, 0, MINUTE);
  read(2);
  world.input(Input.clock, 0, 3 * MINUTE, EPOCH + HOUR, 0);
  world.input(Input.boot, 0, 3 * MINUTE);
  read(4);
  expect(parse(await exported(log), { columns: true }).map(({ time }) => time)).toEqual([
    "2026-01-01T00:00:00.000Z",
    "2026-01-01T00:01:00.000Z/2026-01-01T01:01:00.000Z",
    "2026-01-01T01:02:00.000Z",
    "2026-01-01T01:04:00.000Z/..",
  ]);
});

test("a retimed reading is marked, with the time that its sensor claimed", async () => {
  const log = startWorld(fridge);
  const retimed = (minute, ...operands) => {
    const cells = new Cells().begin(Input.reading, 0, minute * MINUTE);
    for (const operand of operands) cells.operand(operand);
    log.world.apply(cells.add(FIRST_FIELD_SYMBOL, 0, 4).view());
  };
  log.read(0, { temperature: 4 });
  retimed(1, 0);
  retimed(3, MINUTE, HOUR);
  const rows = parse(await exported(log), { columns: true });
  expect(rows.map(({ time, timeMark, claimedTime }) => [time, timeMark, claimedTime])).toEqual([
    ["2026-01-01T00:00:00.000Z", "", ""],
    ["2026-01-01T00:01:00.000Z", "retimed", ""],
    ["2026-01-01T00:02:00.000Z", "retimed", "2025-12-31T23:02:00.000Z"],
  ]);
});
