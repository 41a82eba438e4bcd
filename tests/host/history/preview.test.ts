import { afterAll, expect, test } from "vitest";
import { openSqlite } from "../../../host/store/sqlite.ts";
import { startWorld } from "../../worlds.ts";
import { historian, lab } from "./logs.ts";
import { storeFrames } from "./stores.ts";

const bundle = await lab();
const { open } = historian(bundle);
const store = openSqlite(":memory:");
afterAll(() => store.close());

test("a preview changes nothing in its world, and a history follows it over the end of a segment", async () => {
  const id = { device: "a", serial: 1 };
  const [log, twin] = [startWorld(bundle, { batch: 4096 }), startWorld(bundle, { batch: 4096 })];
  const commit = storeFrames(store, id, [bundle]);
  let [seconds, stored, isShown] = [0, 0, true];
  function read(temperature) {
    seconds++;
    for (const each of [log, twin]) each.read(1000 * seconds, { temperature });
  }
  async function preview() {
    await commit(log.frames.slice(stored));
    stored = log.frames.length;
    return isShown ? { first: stored, frames: log.world.previewSeal() } : undefined;
  }
  // The second frame of a seal is the base record of the next segment.
  while (log.world.previewSeal().length < 2) read(5);
  const history = await open({ store, log: id, preview });
  const latest = async () => Number((await history.state()).state.a.temperature);
  for (const temperature of [6, 7]) {
    read(temperature);
    expect(await latest()).toBe(temperature);
  }
  isShown = false;
  expect(await latest()).toBe(5);
  isShown = true;
  for (const each of [log, twin]) each.world.seal();
  expect(await latest()).toBe(7);
  read(4);
  expect(await latest()).toBe(4);
  expect((await history.series({ field: "temperature" })).values).toEqual(expect.arrayContaining([5, 7, 4]));
  for (const each of [log, twin]) each.world.seal();
  expect(log.world.head).toEqual(twin.world.head);
});
