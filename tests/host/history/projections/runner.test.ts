import { join } from "node:path";
import fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { Reader } from "../../../../host/base/cbor-reader.ts";
import { storeListing } from "../../../../host/history/projections/logs.ts";
import { ProjectionRunner } from "../../../../host/history/projections/runner.ts";
import { SummaryProjection, summaryStore } from "../../../../host/history/projections/summaries/projection.ts";
import { openTables, tablesOf } from "../../../../host/history/projections/tables/location.ts";
import { TableProjection } from "../../../../host/history/projections/tables/projection.ts";
import { verifyProjections } from "../../../../host/history/projections/verify.ts";
import { openSqlite } from "../../../../host/store/sqlite.ts";
import { Input } from "../../../../host/world/abi.ts";
import { readFrame } from "../../../../host/world/frame.ts";
import { MINUTE, startWorld } from "../../../worlds.ts";
import { at, historian, lab } from "../logs.ts";
import { storeFrames } from "../stores.ts";

const bundle = await lab();
const { folder, open } = historian(bundle);
const place = { data: folder, location: { path: join(folder, "store.db") } };
const store = openSqlite(place.location.path);
const tables = await openTables(tablesOf(place.data, place.location));
afterAll(() => Promise.all([store.close(), tables.close()]));

/** As a hub has them. `read` counts the frames that it fetches. */
function hubRunner() {
  const listing = storeListing(store);
  const summaries = new SummaryProjection(summaryStore(store, (writes) => store.commit([], writes)));
  const hub = {
    read: 0,
    async run(log, isDue) {
      summaries.markDue(isDue ? [log] : []);
      expect(await runner.run([log.device])).toEqual([]);
    },
  };
  function counted({ source, ...log }) {
    function frames(first, end) {
      hub.read += end - first;
      return source.frames(first, end);
    }
    return { ...log, source: { ...source, frames } };
  }
  const logs = async (worlds) => (await listing.logs(worlds)).map(counted);
  const runner = new ProjectionRunner([new TableProjection(tables), summaries], { logs }, 10);
  return hub;
}

const chunksOf = (device) =>
  store.query(
    "select s.first, next from surveys s join logs on id = log where device = ? and part = 'cover' order by 1",
    device,
  );

test("once a log's summary has been due, one replay of each frame feeds both projections", async () => {
  const id = { device: "busy", serial: 1 };
  const log = startWorld(bundle, { capacity: 512, batch: 1 });
  for (let minute = 0; minute < 12_000; minute++) log.read(minute * MINUTE, { temperature: minute % 7 });
  const [commit, hub] = [storeFrames(store, id, [bundle]), hubRunner()];
  for (let first = 0; first < log.frames.length; first += 1000) {
    await commit(log.frames.slice(first, first + 1000));
    await hub.run(id, first > 0);
    // The summary is first due now, and has caught up with a replay of its own.
    if (first === 1000) hub.read = 0;
  }
  expect(hub.read).toBe(log.frames.length - 2000);
  expect((await chunksOf("busy")).length).toBeGreaterThan(1);
  const [{ sum }] = await tables.run("select count(*) as sum from room_readings where world = 'busy'");
  expect(sum).toBe(12_000);
  expect(await verifyProjections(place, store, "busy")).toBeUndefined();
});

test("summaries are the same however the frames come, whoever takes them, and whenever the time is learned", async () => {
  const log = startWorld(bundle, { batch: 2 });
  const read = (minute) => log.read(minute * MINUTE, { temperature: minute / 100 });
  [0, 1, 2].forEach(read);
  log.world.reopen();
  // The power is off for 100 minutes, and two segments end before the device hears of that.
  log.world.input(Input.boot, 0, log.world.nowMs);
  for (const minute of [3, 4, 5]) {
    read(minute);
    if (minute < 5) log.world.reopen();
  }
  log.recorder.setClock(at(105), 5 * MINUTE);
  read(106);
  log.world.reopen();
  const bases = log.frames.flatMap(({ bytes }, number) =>
    readFrame(new Reader(bytes)).kind === "base" ? [number] : [],
  );
  const turn = fc.record({ who: fc.constantFrom("none", "same", "other"), isDue: fc.boolean() });
  const turns = fc.array(turn, { minLength: log.frames.length, maxLength: log.frames.length });
  let runs = 0;
  const property = fc.asyncProperty(turns, async (each) => {
    const id = { device: `d${runs++}`, serial: 1 };
    const [commit, hub] = [storeFrames(store, id, [bundle]), hubRunner()];
    for (const [i, { who, isDue }] of each.entries()) {
      await commit([log.frames[i]]);
      if (who !== "none") await (who === "same" ? hub : hubRunner()).run(id, isDue);
    }
    await hub.run(id, true);
    expect(await chunksOf(id.device)).toEqual(bases.slice(1).map((next, i) => ({ first: bases[i], next })));
    expect(await verifyProjections(place, store, id.device)).toBeUndefined();
  });
  const always = Array(log.frames.length).fill({ who: "same", isDue: true });
  await fc.assert(property, { seed: 1, numRuns: 12, examples: [[always]] });
  const { times, values } = await (await open({ store, log: { device: "d0", serial: 1 } })).series({
    field: "temperature",
  });
  expect([2, 3, 4, 5].map((minute) => times[values.indexOf(minute / 100)])).toEqual(
    [2, 103, 104, 105].map((minute) => at(minute)),
  );
});
