import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { summariseLog } from "../../../host/history/projections/summaries/projection.ts";
import { openSqlite } from "../../../host/store/sqlite.ts";
import { Input } from "../../../host/world/abi.ts";
import { MINUTE, startWorld } from "../../worlds.ts";
import { at, historian, iso, lab } from "./logs.ts";
import { storeFrames } from "./stores.ts";

const bundle = await lab();
const { folder, open, historyOf } = historian(bundle);
const store = openSqlite(join(folder, "store.db"));
afterAll(() => store.close());

function stored(device) {
  const id = { device, serial: 1 };
  const log = startWorld(bundle);
  const commit = storeFrames(store, id, [bundle]);
  let sent = 0;
  const sync = () => {
    log.world.seal();
    const frames = log.frames.slice(sent);
    sent += frames.length;
    return commit(frames);
  };
  return { id, log, sync };
}

test("a store answers as a file does, and a seek reads only its own segment", async () => {
  const { id, log, sync } = stored("a");
  for (let minute = 0; minute < 600; minute += 10) {
    log.read(minute * MINUTE, { temperature: minute % 100 < 40 ? 9 : 5 });
    if (minute % 100 === 90) log.world.reopen();
  }
  await sync();
  const read = [];
  const frames = (...args) => read.push(args[1]) && store.frames(...args);
  const history = await open({ store: { ...store, frames }, log: id });
  expect((await history.state({ at: at(425) })).alarms).toHaveLength(1);
  expect(new Set(read).size).toBe(1);
  const answers = (own) =>
    Promise.all([
      own.stateWithEvents({ at: at(333), step: -1 }),
      own.why({ at: at(120) }),
      own.series({ field: "temperature" }),
      own.backtest({ set: { delay: "5m" } }),
    ]);
  expect(await answers(history)).toEqual(await answers(await historyOf(log)));
});

test("why goes straight to the segment in which an old alarm was last raised", async () => {
  const { id, log, sync } = stored("old");
  // Raised at 15, cleared at 120, raised again at 145 and for good.
  for (let minute = 0; minute < 2000; minute += 10) {
    log.read(minute * MINUTE, { temperature: minute === 120 ? 5 : 9 + minute / 1000 });
    if (minute % 100 === 90) log.world.reopen();
  }
  await sync();
  await summariseLog(store, id);
  const read = [];
  const frames = (...args) => read.push(args[1]) && store.frames(...args);
  const history = await open({ store: { ...store, frames }, log: id });
  const [{ cameOn }] = await history.why({ at: at(1555), rule: "too_warm" });
  expect([cameOn.time, cameOn.when.parts[0].parts[0].value]).toEqual([iso(145), "9.14"]);
  expect(new Set(read).size).toBe(2);
});

test("an open history follows its store, where a later clock can date earlier readings", async () => {
  const { id, log, sync } = stored("b");
  log.read(0, { temperature: 1 });
  log.world.input(Input.boot, 0, 0);
  log.read(10 * MINUTE, { temperature: 2 });
  await sync();
  const history = await open({ store, log: id });
  expect((await history.state()).time).toBe(`${iso(10)}/..`);
  expect((await history.report()).untimed).toBe(true);
  log.world.reopen();
  log.recorder.setClock(at(120), 20 * MINUTE);
  log.read(130 * MINUTE, { temperature: 3 });
  await sync();
  const { times, values } = await history.series({ field: "temperature" });
  expect([2, 3].map((value) => times[values.indexOf(value)])).toEqual([at(110), at(130)]);
  expect((await history.report()).untimed).toBe(false);
});

test("a log that the store lacks is refused", async () => {
  await expect(open({ store, log: { device: "c", serial: 1 } })).rejects.toThrow('no log 1 of "c"');
});
