import fc from "fast-check";
import { expect, test } from "vitest";
import { write } from "../../../../host/store/driver.ts";
import { audit, listed, siteClock, startSite, worldPlan } from "../../../sites.ts";
import { EPOCH, fridgePack, HOUR, MINUTE, scratchFolder } from "../../../worlds.ts";

const fridge = await fridgePack();
const folder = scratchFolder();

async function start(changes = {}, options = {}, clock = siteClock()) {
  const gateway = await startSite(clock, { worlds: [worldPlan(fridge, changes)], ...options });
  const again = (next = changes) => start(next, { ...options, store: gateway.store }, clock);
  const state = () => gateway.site.context.gateway.liveWorlds[0].world.state();
  return { ...gateway, clock, again, state };
}

test("nothing is acknowledged or published while the disk is full, and all is once there is room", async () => {
  const { take, clock, disk, acknowledged, events, site, stop, store } = await start({ set: { delay: "0" } });
  disk.isFull = true;
  take("s/a", { temperature: 9 });
  await clock.pass(5000);
  take("s/b", { temperature: 4 });
  await clock.pass(5000);
  expect([acknowledged, events(), site.problem]).toEqual([[], [], "the store fails: disk full"]);
  disk.isFull = false;
  await clock.pass(2000);
  expect([acknowledged, events(), site.problem]).toEqual([[1, 2], ["0 a too_warm raised"], undefined]);
  await stop();
  expect(await audit(folder, store, "w")).toMatchObject({ ok: true, rows: ["a,9", "b,4"], gaps: [] });
});

test("outputs take their defaults while the disk stays full, and are restated once there is room", async () => {
  const { take, clock, disk, sent } = await start();
  const buzzer = () => sent.filter(({ topic }) => topic.endsWith("/a/output/buzzer")).map(({ text }) => text);
  take("s/a", { temperature: 4, open: true });
  await clock.pass(3 * MINUTE);
  disk.isFull = true;
  take("s/a", { temperature: 5 });
  await clock.pass(10_000);
  expect(buzzer()).toEqual(["false", "true"]);
  await clock.pass(MINUTE);
  expect(buzzer()).toEqual(["false", "true", "false"]);
  disk.isFull = false;
  await clock.pass(5000);
  expect(buzzer()).toEqual(["false", "true", "false", "true"]);
});

test("a stalled store holds the senders back, and lets them go on afterwards", async () => {
  const { take, clock, disk, bus, acknowledged } = await start();
  disk.isFull = true;
  let taken = 0;
  for (; !bus.isHeld && taken < 100_000; taken++) take("s/a", { temperature: 4 });
  await clock.pass(3000);
  expect([bus.isHeld, taken < 20_000]).toEqual([true, true]);
  disk.isFull = false;
  await clock.pass(3000);
  expect([bus.isHeld, acknowledged.length]).toEqual([false, taken]);
});

test("ten readings a second share their commits, and a gateway with no timer left writes nothing", async () => {
  const { take, clock, disk, acknowledged } = await start({}, { stateMs: 1000 });
  const before = disk.commits;
  for (let i = 0; i < 300; i++) {
    take("s/a", { temperature: 4 });
    await clock.pass(100);
  }
  await clock.pass(11_000);
  const busy = disk.commits;
  expect([acknowledged.length, busy - before < 75]).toEqual([300, true]);
  await clock.pass(20 * MINUTE);
  expect(disk.commits - busy).toBeLessThanOrEqual(10);
  await clock.pass(120 * MINUTE);
  const idle = disk.commits;
  await clock.pass(120 * MINUTE);
  expect(disk.commits).toBe(idle);
});

test.each([
  [500, 3000, 100],
  [10_000, 3000, 25],
  [10_000, 30_000, 100],
])("with commit: %ims and a reading each %i ms, 100 readings and their frames take %i commits", async (...row) => {
  const [lingerMs, gapMs, commits] = row;
  const { take, clock, disk } = await start({}, { lingerMs, stateMs: 1000 });
  let before;
  for (let i = 0; i < 120; i++) {
    if (i === 20) before = disk.commits;
    take("s/a", { temperature: 4 + (i % 2) });
    await clock.pass(gapMs);
  }
  expect(disk.commits - before).toBe(commits);
});

test.each([1, 20])("a sender that waits once %i messages are unacknowledged is not kept waiting", async (window) => {
  const { take, clock, acknowledged } = await start();
  for (let sent = 0; clock.nowMs < 1000; await clock.pass(1)) {
    for (; sent < acknowledged.length + window; sent++) take("s/a", { temperature: 4 });
  }
  expect(acknowledged.length).toBeGreaterThan(300 * window);
});

test("frames do not depend on when commits fall, and a crash keeps exactly what was acknowledged", async () => {
  const steps = fc.array(fc.record({ id: fc.nat(5), value: fc.nat(12), waitMs: fc.constantFrom(0, 7, 300, 4000) }), {
    minLength: 10,
  });
  const property = fc.asyncProperty(steps, async (plan) => {
    const heads = [];
    for (const lingerMs of [1, 900]) {
      const gateway = await start({ set: { delay: "0" }, batch: 4 }, { lingerMs, seed: () => 1n });
      for (const { id, value, waitMs } of plan) {
        gateway.take(`s/${id}`, { temperature: value });
        await gateway.clock.pass(waitMs);
      }
      await gateway.clock.pass(900);
      gateway.crash();
      const { store, site } = await gateway.again();
      expect([gateway.acknowledged.length, await store.readings({ device: "w", serial: 1 })]).toEqual([
        plan.length,
        plan.length,
      ]);
      heads.push(site.context.gateway.liveWorlds[0].world.head);
    }
    expect(heads[0]).toEqual(heads[1]);
  });
  await fc.assert(property, { seed: 1, numRuns: 10 });
});

test("a redelivery is dropped if its message was committed, and taken if it was not", async () => {
  const first = await start();
  first.take("s/a", { temperature: 4 }, { packetId: 7 });
  await first.clock.pass(1000);
  first.take("s/a", { temperature: 4 }, { packetId: 8 });
  first.crash();
  const { take, stop, store, acknowledged, causes } = await first.again();
  for (const packetId of [7, 8]) take("s/a", { temperature: 4 }, { packetId, isDuplicate: true });
  await stop();
  expect([acknowledged, causes("refusal")]).toEqual([[7, 8], ["redelivery"]]);
  expect((await audit(folder, store, "w")).rows).toEqual(["a,4", "a,4"]);
});

test("a retained message is no new reading after a crash, and silence counts all but the downtime", async () => {
  const first = await start();
  first.take("s/a", { temperature: 4.3 });
  await first.clock.pass(MINUTE);
  first.crash();
  await first.clock.pass(40 * MINUTE);
  const { take, clock, events, stop, store } = await first.again();
  take("s/a", { temperature: 4.3 }, { retained: true });
  await clock.pass(70 * MINUTE);
  await stop();
  // Its last input before the crash was the seal after 10 s, and it was back after 41 minutes.
  expect(events()).toEqual([`${(41 * MINUTE + HOUR - 10_000) / MINUTE} a no_data raised`]);
  expect((await audit(folder, store, "w")).rows).toEqual(["a,4.3"]);
});

test.each([-2 * HOUR, 300 * 24 * HOUR])(
  "a step of the clock by %i ms is logged, and moves no timer",
  async (stepMs) => {
    const { take, clock, events, stop, store, causes } = await start();
    take("s/a", { temperature: 9 });
    await clock.pass(5 * MINUTE);
    clock.offsetMs += stepMs;
    await clock.pass(5 * MINUTE);
    take("s/a", { temperature: 9.5 });
    expect(events()).toEqual([]);
    await clock.pass(10 * MINUTE);
    await stop();
    expect([events(), causes("news")]).toEqual([[`${15 + stepMs / MINUTE} a too_warm raised`], ["clock"]]);
    const times = (await audit(folder, store, "w")).lines
      .slice(1)
      .map((line) => Date.parse(line.split(",")[0]) - EPOCH);
    expect(times).toEqual([0, 10 * MINUTE + stepMs]);
  },
);

test("a boot with a clock that was never set, and its first correction, raise nothing", async () => {
  const first = await start();
  first.take("s/a", { temperature: 4 });
  await first.stop();
  first.clock.offsetMs = 7000;
  const { clock, events } = await first.again();
  await clock.pass(2 * MINUTE);
  clock.offsetMs = EPOCH;
  await clock.pass(59 * MINUTE);
  expect(events()).toEqual(["60 a no_data raised"]);
});

test("a zeroed snapshot is rebuilt from the log", async () => {
  const first = await start();
  for (const id of "abcdef") first.take(`s/${id}`, { temperature: 4 });
  await first.stop();
  const log = { device: "w", serial: 1 };
  const base = await first.store.baseBefore(log, 99);
  await first.store.commit([], [write("update bases set state = zeroblob(length(state)) where number > 0")]);
  const { store, causes, site } = await first.again();
  expect([base.number > 0, causes("news"), site.context.gateway.liveWorlds[0].world.used]).toEqual([
    true,
    ["rebuilt", "boot"],
    6,
  ]);
  expect(await store.baseBefore(log, base.number + 1)).toEqual(base);
});

test("a restart restates the outputs, and raises no alarm twice", async () => {
  const outputs = { buzzer: { topic: "cmnd/{id}/POWER", key: "state", values: { true: "ON", false: "OFF" } } };
  const first = await start({ outputs });
  first.take("s/a", { temperature: 9, open: true });
  await first.clock.pass(20 * MINUTE);
  const commands = ({ sent }) => sent.filter(({ topic }) => topic === "cmnd/a/POWER").map(({ text }) => text);
  expect([first.events(), commands(first)]).toEqual([["15 a too_warm raised"], ['{"state":"OFF"}', '{"state":"ON"}']]);
  first.crash();
  const second = await first.again();
  expect([second.events(), commands(second)]).toEqual([[], ['{"state":"ON"}']]);
  second.reconnect(true);
  await second.clock.pass();
  expect(second.eventsOf()).toEqual([
    { ...first.eventsOf()[0], restated: true },
    expect.objectContaining({ rule: "possible_loss", kind: "raised" }),
  ]);
  expect(commands(second).length).toBe(2);
});

test("a listed entity joins its sensors, has its own settings, alarms unheard, and can be retired", async () => {
  const sources = [{ topic: "s/{id}" }, { topic: "s/probe", name: "freezer" }, { topic: "door", name: "freezer" }];
  const entities = [listed("freezer", { set: { high: -15 } }), listed("spare")];
  const first = await start({ sources, entities });
  first.take("s/probe", { temperature: -10 });
  first.take("door", { open: true });
  await first.clock.pass(61 * MINUTE);
  await first.stop();
  expect(first.events()).toEqual([
    "15 freezer too_warm raised",
    "60 spare no_data raised",
    "60 freezer no_data raised",
  ]);
  const { take, clock, events, causes, stop, store } = await first.again({
    sources,
    entities: [entities[0], listed("spare", { isRetired: true })],
  });
  take("s/spare", { temperature: 1 });
  await clock.pass(2 * HOUR);
  await stop();
  expect([events(), causes("refusal")]).toEqual([["61 spare no_data cleared"], ["retired"]]);
  expect((await audit(folder, store, "w")).rows).toEqual(["freezer,-10", "freezer,,true"]);
});

test("bad payloads, odd names, a chatty sensor and a full world cost only their own messages", async () => {
  const sources = [{ topic: "s/{id}" }, { topic: "all" }];
  const { take, stop, store, notices, acknowledged, sent, clock } = await start({ sources, entitiesMax: 4, rate: 1 });
  take("s/a", '{"temperature":');
  take("s/a", { voltage: 3 });
  take("s/a", { temperature: -127 });
  take(`s/${"x".repeat(65)}`, { temperature: 1 });
  take("all", '{"id":"a\\u0000b","temperature":1}');
  take("all", '{"id":"\\ud800","temperature":1}');
  take("all", { id: "#/+ü", temperature: 2 });
  for (let i = 0; i < 100; i++) take("s/chatty", { temperature: 3 });
  for (const id of ["w", "fifth", "a"]) take(`s/${id}`, { temperature: 4 });
  await clock.pass(1000);
  await stop();
  const counts = {};
  for (const { cause } of notices) counts[cause] = (counts[cause] ?? 0) + 1;
  expect(counts).toEqual({
    "bad-payload": 1,
    "no-field": 1,
    "out-of-range": 1,
    "bad-name": 3,
    "too-fast": 39,
    "world-full": 1,
    world_full: 1,
  });
  const outputs = sent.filter(({ topic }) => topic.includes("/output/"));
  expect([acknowledged.length, outputs[1].topic]).toEqual([110, "orix/site/w/%23%2F%2Bü/output/buzzer"]);
  expect([...new Set((await audit(folder, store, "w")).rows)]).toEqual(["#/+ü,2", "chatty,3", "w,4", "a,4"]);
});

test("a source at QoS 0, or Zigbee2MQTT without last_seen, is told once which setting to change", async () => {
  const { take, notices } = await start({ sources: [{ topic: "s/{id}" }, { preset: "zigbee2mqtt" }] });
  take("zigbee2mqtt/a", { temperature: 4, last_seen: new Date(EPOCH).toISOString() });
  expect(notices).toEqual([]);
  for (let i = 0; i < 3; i++) take("s/b", { temperature: 4 }, { qos: 0, packetId: 0 });
  for (let i = 0; i < 3; i++) take("zigbee2mqtt/c", { temperature: 4 });
  expect(notices.map(({ reason }) => reason)).toEqual(
    [/at QoS 1/, /"last_seen: ISO_8601"/].map((each) => expect.stringMatching(each)),
  );
});

test("state is published when it changes, and not otherwise", async () => {
  const { take, clock, sent } = await start({}, { stateMs: 1000 });
  take("s/a", { temperature: 4.5, open: true });
  await clock.pass((13 * HOUR) / 6);
  const states = sent.filter(({ topic }) => topic === "orix/site/w/a/state").map(({ text }) => JSON.parse(text).state);
  const first = { temperature: "4.5", "door.open": true, smooth: "4.5", warmest: "4.5", buzzer: false };
  expect(states).toEqual([first, { ...first, buzzer: true }]);
});

test("a short disk raises an alarm, and on a full one the alarms go on and a flood is refused", async () => {
  const room = { bytes: 2 ** 33, freeBytes: 2 ** 32 };
  const { take, clock, store, events, causes } = await start({ set: { delay: "0" } }, { disk: () => room });
  const flood = () => Array.from({ length: 100 }, (_, i) => take("s/flood", { temperature: i / 100 }));
  await clock.pass(MINUTE);
  room.freeBytes = 2 ** 29;
  await clock.pass(MINUTE);
  flood();
  expect([events(), causes("refusal")]).toEqual([["2 site disk raised"], []]);
  // From here SQLite itself refuses to grow the store.
  await store.query("pragma max_page_count = 1");
  room.freeBytes = 0;
  await clock.pass(MINUTE);
  flood();
  for (let i = 0; i < 900; i++) take(`s/${i}`, { temperature: i ? 4 : 9 });
  await clock.pass(0);
  room.freeBytes = 2 ** 32;
  await clock.pass(MINUTE);
  expect(events()).toEqual([
    "2 site disk raised",
    "3 site disk_full raised",
    "3 0 too_warm raised",
    "4 site disk cleared",
    "4 site disk_full cleared",
  ]);
  expect([causes("refusal"), causes("failure")]).toEqual([Array(40).fill("too-fast"), ["disk", "disk_full"]]);
});
