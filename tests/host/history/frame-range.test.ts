import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { archive } from "../../../host/plugins/checkpoints/archive.ts";
import { openSqlite } from "../../../host/store/sqlite.ts";
import { writeNote } from "../../../host/world/notes.ts";
import { MINUTE, startWorld } from "../../worlds.ts";
import { at, historian, lab } from "./logs.ts";
import { storeFrames } from "./stores.ts";

const bundle = await lab();
const { folder, open, historyOf } = historian(bundle);
const store = openSqlite(join(folder, "store.db"));
afterAll(() => store.close());
const id = { device: "a", serial: 1 };

// A segment every 100 minutes. An alarm from 265 to 520 is acknowledged at 750, and a backlog comes at 1350.
const log = startWorld(bundle);
const bases = [0];
for (let minute = 0; minute < 1600; minute += 10) {
  log.read(minute * MINUTE, { temperature: minute >= 250 && minute < 520 ? 9 : 5 });
  const acknowledgement = { kind: "acknowledgement", who: "me", text: "Seen", entity: "a", rule: "too_warm" };
  if (minute === 750) writeNote(log.world, acknowledgement, log.world.nowMs);
  if (minute === 1350) log.read(1045 * MINUTE, { temperature: -3 }, { arrival: 1351 * MINUTE });
  if (minute % 100 !== 90 || minute === 1590) continue;
  log.world.reopen();
  bases.push(log.world.frames - 1);
}
log.world.seal();
await storeFrames(store, id, [bundle])(log.frames);
const whole = await open({ store, log: id });

test.each([
  ["a quiet time", 820, 850, 8, 9],
  ["an alarm's raising, clearing and acknowledgement", 420, 450, 2, 8],
  ["a backlog that came later", 1020, 1050, 10, 14],
])("the frames of a period give the whole log's report: %s", async (_, from, to, first, end) => {
  const period = { from: at(from), to: at(to) };
  const { frames } = await whole.reach({ ...period, hasAlarms: true });
  const [[record], path] = [await store.logs("a"), join(folder, `part-${from}.orix`)];
  const signer = { name: "test", seed: new Uint8Array(32), handovers: [] };
  expect(await archive(store, record, path, signer, { frames })).toEqual({ first: bases[first], end: bases[end] });
  expect(await (await open(path)).report(period)).toEqual(await whole.report(period));
});

test("readings from before a clock was set back are within reach", async () => {
  const stepped = startWorld(bundle);
  for (const minute of [0, 100, 200]) stepped.read(minute * MINUTE, { temperature: 5 });
  stepped.recorder.setClock(at(-5000), stepped.world.nowMs);
  stepped.world.reopen();
  stepped.recorder.setClock(at(300), stepped.world.nowMs);
  const history = await historyOf(stepped);
  expect((await history.reach({ from: at(90), to: at(110) })).frames.first).toBe(0);
});

test("readings alone need no alarm's frames, and no period is the whole log", async () => {
  expect((await whole.reach({ from: at(420), to: at(450) })).frames).toEqual({ first: bases[4], end: bases[5] });
  expect((await whole.reach({})).frames).toEqual({ first: 0 });
});
