import { afterAll, expect, test } from "vitest";
import { logsBehind, summariseLog } from "../../host/history/projections/summaries/projection.ts";
import { verifyProjections } from "../../host/history/projections/verify.ts";
import { withStore } from "../../host/store/open.ts";
import { at, historian, lab } from "../host/history/logs.ts";
import { storeFrames } from "../host/history/stores.ts";
import { startPostgres } from "../postgres.ts";
import { MINUTE, startWorld } from "../worlds.ts";

const postgres = await startPostgres({ settings: ["fsync=off"] });
afterAll(postgres.stop);
const bundle = await lab();
const { open } = historian(bundle);

test("summaries in PostgreSQL give plots and seeks, and are held to the log", async () => {
  const id = { device: "a", serial: 1 };
  const log = startWorld(bundle, { batch: 1 });
  for (let minute = 0; minute < 6000; minute++) log.read(minute * MINUTE, { temperature: minute === 777 ? 70 : 5 });
  const location = await postgres.database();
  await withStore(location, async (store) => {
    const verify = () => verifyProjections({ data: "", location }, store, "a");
    await storeFrames(store, id, [bundle])(log.frames);
    expect(await summariseLog(store, id)).toBe(1);
    expect(await logsBehind(store)).toEqual([]);
    const history = await open({ store, log: id });
    // From coarse peaks, fine ones, and every value.
    for (const buckets of [1, 50, 1000]) {
      const { times, values } = await history.series({ field: "temperature", buckets });
      expect(times.filter((_, i) => values[i] === 70)).toEqual([at(777)]);
    }
    for (const [minute, temperature] of [
      [777, "70"],
      [5999, "5"],
    ])
      expect((await history.state({ at: at(minute) })).state.a.temperature).toBe(temperature);
    expect(await verify()).toBeUndefined();
    await postgres.sql("delete from orix.surveys where part = 'peaks 0'", "store1");
    expect(await verify()).toContain("do not match the log");
  });
});
