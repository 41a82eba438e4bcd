// One world's trap or damage, beside a world that is sound.

import { expect, test } from "vitest";
import { advisersShape } from "../../../../host/plugins/advisers/config.ts";
import { openAdvisers } from "../../../../host/plugins/advisers/plugin.ts";
import { write } from "../../../../host/store/driver.ts";
import { LOG } from "../../../../host/store/store.ts";
import { Input } from "../../../../host/world/abi.ts";
import { fieldValue } from "../../../../host/world/state.ts";
import { secondWith } from "../../../releases.ts";
import { audit, listed, siteClock, startSite, uplinks, worldPlan } from "../../../sites.ts";
import { fridgePack, HOUR, MINUTE, scratchFolder } from "../../../worlds.ts";
import { boilerPack } from "../../axion/boiler.ts";
import { startControlled } from "../../plugins/settings/rig.ts";

const fridge = await fridgePack();
const folder = scratchFolder();
const sound = worldPlan(fridge, { name: "sound", set: { delay: "0" }, sources: [{ topic: "t/{id}" }] });
const sources = [{ topic: "s/{id}", entity: "Fridge" }];
const alarmsOf = ({ eventsOf }, ...rules) =>
  eventsOf()
    .filter(({ rule }) => rules.includes(rule))
    .map(({ log, entity, rule, kind }) => `${log}/${entity} ${rule} ${kind}`);

test("a message that traps a configured pack costs only itself, and raises an alarm", async () => {
  const clock = siteClock();
  const trapping = worldPlan(secondWith({ fatal: 50 }), { sources, set: { delay: "0" } });
  const gateway = await startSite(clock, { worlds: [trapping, sound] });
  for (const temperature of [4, 60, 5, 20]) gateway.take("s/a", { temperature });
  gateway.take("t/b", { temperature: 20 });
  await clock.pass(1000);
  expect(gateway.acknowledged).toEqual([1, 2, 3, 4, 5]);
  expect(alarmsOf(gateway, "pack_trapped", "too_warm").sort()).toEqual([
    "sound/b too_warm raised",
    "w/a too_warm raised",
    "w/w pack_trapped raised",
  ]);
  await clock.pass(HOUR);
  expect(alarmsOf(gateway, "pack_trapped").at(-1)).toBe("w/w pack_trapped cleared");
  await gateway.stop();
  expect(await audit(folder, gateway.store, "w")).toMatchObject({ ok: true, readings: 3 });
});

test("a world that keeps trapping has its outputs at their defaults, stops no other, and comes back", async () => {
  const clock = siteClock();
  const gateway = await startSite(clock, { worlds: [worldPlan(fridge), sound] });
  const buzzer = () => gateway.sent.filter(({ topic }) => topic.endsWith("w/a/output/buzzer")).map(({ text }) => text);
  gateway.take("s/a", { temperature: 4, open: true });
  await clock.pass(3 * MINUTE);
  // Both worlds share this kernel, so only those inputs trap that are not for the sound one.
  const { kernel } = gateway.site.context.gateway.liveWorld("w").world;
  const { exports } = kernel;
  const trapFromMs = clock.nowMs + 1000;
  const apply = (address, ...rest) => {
    const end = exports.apply(address, ...rest);
    const isLate = gateway.site.context.gateway.liveWorld("w").world.nowMs >= trapFromMs;
    if (address === gateway.site.context.gateway.liveWorld("w").world.image().byteOffset && isLate)
      throw new WebAssembly.RuntimeError("unreachable");
    return end;
  };
  kernel.exports = { ...exports, apply };
  await clock.pass(2000);
  gateway.take("s/a", { temperature: 5 });
  await clock.pass(10 * MINUTE);
  gateway.take("t/b", { temperature: 20 });
  await clock.pass(2 * HOUR);
  expect([buzzer().filter((text, i, all) => text !== all[i - 1]), gateway.acknowledged]).toEqual([
    ["false", "true", "false"],
    [1, 2, 3],
  ]);
  expect(alarmsOf(gateway, "pack_trapped", "too_warm")).toEqual(["w/w pack_trapped raised", "sound/b too_warm raised"]);
  kernel.exports = exports;
  await clock.pass(5 * MINUTE);
  gateway.take("s/a", { temperature: 20, open: true });
  await clock.pass(20 * MINUTE);
  expect(alarmsOf(gateway, "too_warm").at(-1)).toBe("w/a too_warm raised");
  await gateway.stop();
  expect(await audit(folder, gateway.store, "w")).toMatchObject({ ok: true, readings: 2 });
});

/** The kernel traps after the next input of this kind that `isMeant` picks. */
function trapAt({ site }, kind, isMeant = () => true) {
  const { world } = site.context.gateway.liveWorld("w");
  const [{ kernel }, input] = [world, world.input.bind(world)];
  const { exports } = kernel;
  const apply = (...all) => {
    kernel.exports = exports;
    exports.apply(...all);
    throw new WebAssembly.RuntimeError("unreachable");
  };
  world.input = (given, ...rest) => {
    if (given === kind && isMeant()) kernel.exports = { ...exports, apply };
    return input(given, ...rest);
  };
}

test("a trap on an adviser's answer is an alarm, and leaves a log that verifies", async () => {
  const clock = siteClock();
  const gateway = await startSite(clock, { worlds: [worldPlan(await boilerPack())] });
  const configs = advisersShape.parse({ oracle: { get: "http://127.0.0.1:27000/" } });
  const advisers = await openAdvisers(gateway.site.context, configs);
  await clock.run(advisers.byName.get("oracle").switch(true, "sam"));
  gateway.site.use(advisers);
  trapAt(gateway, Input.answer);
  gateway.take("s/a", { temperature: 12, nudge: 1 });
  await clock.pass(MINUTE);
  expect(alarmsOf(gateway, "pack_trapped")).toEqual(["w/w pack_trapped raised"]);
  await gateway.stop();
  expect(await audit(folder, gateway.store, "w")).toMatchObject({ ok: true, readings: 1 });
});

test("a command that traps is refused, and is not tried again", async () => {
  const clock = siteClock();
  const gateway = await startControlled(clock, "sam", {
    worlds: [worldPlan(fridge, { entities: [listed("a"), listed("b")] })],
  });
  let commands = 0;
  trapAt(gateway, Input.command, () => ++commands === 2);
  await Promise.all([gateway.hold("w", "a"), gateway.hold("w", "b")]);
  await clock.pass(10_000);
  expect((await gateway.states("w")).sort()).toEqual(["applied", "refused"]);
  expect(alarmsOf(gateway, "pack_trapped")).toEqual(["w/w pack_trapped raised"]);
});

test.each([
  ["a changed frame", `update frames set bytes = x'8301' where log = ${LOG} and number = 4`, true],
  ["a lost frame", `delete from frames where log = ${LOG} and number = 4`, true],
  ["no frames at all", `delete from frames where log = ${LOG}`, false],
])("a world with %s goes on in a new log, which reaches the hub, and says so", async (_, damage, hasState) => {
  const clock = siteClock();
  const network = uplinks(clock);
  const hub = await startSite(clock, { network, name: "hub", bundles: [fridge] });
  const options = { network, upstream: {}, worlds: [worldPlan(fridge, { set: { delay: "0" } }), sound] };
  network.isCut = true;
  const first = await startSite(clock, options);
  for (const temperature of [1, 2, 3, 4, 5, 6]) {
    first.take(temperature === 1 ? "s/early" : "s/a", { temperature });
    await clock.pass(MINUTE);
  }
  await first.stop();
  await first.store.commit([], [write(damage, "w", 1)]);
  network.isCut = false;
  const gateway = await startSite(clock, { ...options, store: first.store });
  gateway.take("s/a", { temperature: 20 });
  gateway.take("t/b", { temperature: 20 });
  await clock.pass(5 * MINUTE);
  expect(alarmsOf(gateway, "store_damaged", "too_warm").sort()).toEqual([
    "sound/b too_warm raised",
    "w/a too_warm raised",
    "w/w store_damaged raised",
  ]);
  const { world, recorder } = gateway.site.context.gateway.liveWorld("w");
  const temperature = world.schema.entities[0].fields.find(({ name }) => name === "temperature");
  expect(fieldValue(world, recorder.roster.find("early"), temperature)).toBe(hasState ? "1" : null);
  expect(alarmsOf(hub, "too_warm", "fork").sort()).toEqual(["g/sound/b too_warm raised", "g/w/a too_warm raised"]);
  expect(gateway.site.forwarder.backlog.map(({ frames }) => frames)).toEqual([0, 0]);
  await gateway.stop();
  expect(await audit(folder, gateway.store, "w")).toMatchObject({ ok: true, rows: ["a,20"] });
});

test("a frame that is lost from an earlier segment is a gap at the hub, and holds up nothing", async () => {
  const clock = siteClock();
  const network = uplinks(clock);
  const hub = await startSite(clock, { network, name: "hub", bundles: [fridge] });
  network.isCut = true;
  const gateway = await startSite(clock, {
    network,
    upstream: {},
    worlds: [worldPlan(fridge, { set: { delay: "0" } })],
  });
  for (const temperature of [1, 2, 3, 4, 5, 6, 20]) {
    if (temperature === 6) gateway.site.context.gateway.liveWorld("w").world.reopen();
    gateway.take("s/a", { temperature });
    await clock.pass(MINUTE);
  }
  await gateway.store.commit([], [write(`delete from frames where log = ${LOG} and number = 4`, "w", 1)]);
  network.isCut = false;
  await clock.pass(10 * MINUTE);
  expect(alarmsOf(hub, "too_warm")).toEqual(["g/w/a too_warm raised"]);
  expect(await audit(folder, hub.store, "g/w")).toMatchObject({ ok: true, rows: ["a,6", "a,20"] });
});
