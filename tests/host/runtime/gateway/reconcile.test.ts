import { join } from "node:path";
import { decode } from "cbor-x";
import { expect, test } from "vitest";
import { verify } from "../../../../host/log/node/verify.ts";
import { carryState } from "../../../../host/world/carry.ts";
import { Kernel } from "../../../../host/world/kernel.ts";
import { describeState } from "../../../../host/world/state.ts";
import { World } from "../../../../host/world/world.ts";
import { packFromSource } from "../../../packs.ts";
import { audit, listed, siteClock, startSite, uplinks, worldPlan } from "../../../sites.ts";
import { MINUTE, scratchFolder, startWorld, trusted, writeLog } from "../../../worlds.ts";

const folder = scratchFolder();

const before = await packFromSource(`namespace t
config Limits { high: fixed = 8.0 }
entity Gone { @key id: string, @input level: fixed }
entity Room {
  @key id: string
  @input @unit("°C") temperature: fixed
  @input humidity: fixed
  warmest: fixed => highest(temperature)
  hot: int64 => count(Room where temperature > 8)
}
rule too_warm on Room { when temperature > Limits.high for 10m  alarm "Too warm" }
rule damp on Room { when humidity > 90  alarm "Damp" }`);

// Its columns, inputs, settings, rules and types all have other numbers.
const after = await packFromSource(`namespace t
config Limits { low: fixed = 2.0, high: fixed = 8.0 }
entity Room {
  @key @capacity(80) name: string
  @input open: bool
  visits: int32 = 7
  warmest: fixed => highest(temperature)
  hot: int64 => count(Room where temperature > 8)
  @input @unit("°C") temperature: fixed
}
rule frost on Room { when temperature < Limits.low  alarm "Frost" }
rule too_warm on Room { when temperature > Limits.high for 10m  alarm "Too warm" }`);

const sources = [{ topic: "s/{id}", entity: "Room" }];
const stateOf = ({ site }) =>
  describeState(site.context.gateway.liveWorlds[0].world, site.context.gateway.liveWorlds[0].recorder.roster.names);

test("a new pack takes over values, timers, alarms and aggregates by name, on one chain that a hub follows", async () => {
  const clock = siteClock();
  const network = uplinks(clock);
  const hub = await startSite(clock, { network, bundles: [before, after] });
  const start = (pack, store, changes = {}) =>
    startSite(clock, { network, upstream: {}, store, worlds: [worldPlan(pack, { sources, ...changes })] });
  const first = await start(before);
  first.take("s/early", { temperature: 12 });
  first.take("s/cold", { temperature: 5 });
  await clock.pass(6 * MINUTE);
  first.take("s/late", { temperature: 9 });
  first.take("s/cold", { temperature: 1 });
  await clock.pass(6 * MINUTE);
  first.crash();
  const second = await start(after, first.store);
  second.take("s/new", { temperature: 4, open: true });
  await clock.pass(10 * MINUTE);
  expect([first.events(), second.events()]).toEqual([
    ["10 early too_warm raised"],
    // The old pack ran until the crash, so the new one raises nothing before that.
    ["12 cold frost raised", "16 late too_warm raised"],
  ]);
  expect(stateOf(second).cold).toEqual({
    name: "cold",
    open: null,
    visits: 7,
    warmest: "5",
    hot: "2",
    temperature: "1",
  });
  const proof = await audit(folder, hub.store, "g/w");
  expect(proof).toMatchObject({ ok: true, readings: 5, alarms: 3, upgrades: [{ time: "2026-01-01T00:12:00.000Z" }] });
  expect([proof.lines[0], proof.rows.at(-1)]).toEqual(["time,entity,level,temperature,humidity,open", "new,,4,,true"]);
  second.crash();
  expect(stateOf(await start(after, first.store)).cold.warmest).toBe("5");
});

test("a pack that would lose state is refused with the reason, changes nothing, and runs once that is allowed", async () => {
  const clock = siteClock();
  const both = [...sources, { topic: "g/{id}", entity: "Gone" }];
  const first = await startSite(clock, { worlds: [worldPlan(before, { sources: both })] });
  first.take("g/tank", { level: 1 });
  first.take("s/a", { humidity: 95 });
  await clock.pass(1000);
  await first.stop();
  const logs = await first.store.logs();
  const start = (forget) => startSite(clock, { store: first.store, worlds: [worldPlan(after, { sources, forget })] });
  await expect(start([])).rejects.toThrow(
    'the entity Gone is gone; Room.humidity is gone; the alarm damp is on, and its rule is gone. Change the pack back, or to go on without that state, give the world "forget: ["Gone","humidity","damp"]".',
  );
  expect(await first.store.logs()).toEqual(logs);
  const second = await start(["Gone", "humidity", "damp"]);
  second.take("s/b", { temperature: 3 });
  await second.stop();
  expect([Object.keys(stateOf(second)), second.eventsOf().map(({ rule, kind }) => `${rule} ${kind}`)]).toEqual([
    ["b", "a"],
    ["damp cleared"],
  ]);
  expect(await audit(folder, first.store, "w")).toMatchObject({ ok: true, readings: 3 });
});

test("changed settings reach the entities that exist, but for those that have their own", async () => {
  const clock = siteClock();
  const entities = [listed("own", { type: 1, set: { high: 20 } })];
  const first = await startSite(clock, { worlds: [worldPlan(before, { sources, entities })] });
  for (const id of ["own", "plain"]) first.take(`s/${id}`, { temperature: 7 });
  await first.stop();
  const second = await startSite(clock, {
    store: first.store,
    worlds: [worldPlan(before, { sources, entities, set: { high: 6 } })],
  });
  await clock.pass(20 * MINUTE);
  expect(second.events()).toEqual(["10 plain too_warm raised"]);
});

test("verify works the carried state out for itself, so an upgrade cannot hide an edit", async () => {
  const log = startWorld(before);
  log.read(0, { level: 1 });
  log.world.seal();
  const kernel = new Kernel(after);
  const parameters = { ...log.world.parameters, settings: [0n, 0n] };
  const honest = carryState(log.world, kernel, parameters);
  // The first word is the world's time, which is 0.
  const edited = Uint8Array.from(honest).fill(1, 2, 3);
  expect([decode(honest)[0][0], decode(edited)[0][0]]).toEqual([0, 1]);
  async function verdictOn(state, cause) {
    const frames = [...log.frames];
    const opening = { frames: frames.length, head: log.world.head, cause, lostReadings: 0, lostEvents: 0, state };
    new World(kernel, parameters, (bytes) => Boolean(frames.push({ bytes: bytes.slice() })), opening);
    return verify(writeLog(join(folder, "upgrade.orix"), [before, after], frames), trusted);
  }
  expect(await verdictOn(honest, "upgrade")).toMatchObject({ ok: true });
  expect(await verdictOn(edited, "upgrade")).toMatchObject({
    ok: false,
    reason: expect.stringMatching(/does not match the state/),
  });
  const reason = "it changes the pack, and is no upgrade";
  expect(await verdictOn(edited, "change")).toMatchObject({ ok: false, reason });
  // A gap's state is never proved, so the verdict names both the gap and the change of pack in it.
  const { gaps, upgrades } = await verdictOn(edited, "gap");
  expect([gaps.length, upgrades.length]).toEqual([1, 1]);
});
