import { expect, test } from "vitest";
import { newCounters } from "../../../../firmware-sim/fleet/counters.ts";
import { FleetDevice } from "../../../../firmware-sim/fleet/device.ts";
import { prepareFleet } from "../../../../firmware-sim/fleet/plan.ts";
import { createRig } from "../../../../firmware-sim/fleet/rig.ts";
import { SimulatedSlots } from "../../../../firmware-sim/fleet/updating.ts";
import { saveTag } from "../../../../host/store/controls.ts";
import { readControlMessage, writeControlMessage } from "../../../../host/sync/control-channel.ts";
import { tagOf, writeMessage } from "../../../../host/sync/message.ts";
import { deviceOf, topicOf } from "../../../../host/sync/topics.ts";
import { folder, optionsOf, plain } from "../../../firmware-sim/fleet/fleets.ts";
import { first, release, second, secondWith, signers, startHub } from "../../../releases.ts";
import { audit, KEY, siteClock, uplinks } from "../../../sites.ts";
import { MINUTE } from "../../../worlds.ts";

/** Fridges at 4 °C, which read each minute. Their frames are never lost; control messages are, to those that `isCut`. */
async function startFleet(count) {
  const clock = siteClock();
  const network = uplinks(clock);
  const { plan, kernel } = await prepareFleet(plain, optionsOf(undefined, { devices: count, for: "1d" }));
  const rig = await createRig(plan, kernel, newCounters(plan));
  const names = Array.from({ length: count }, (_, index) => `d${index}`);
  const keys = new Map(names.map((name) => [name, KEY]));
  const link = network.join();
  const shelf = { signers, kernels: new Map(), clock: { after: () => () => {} } };
  const fleet = { clock, shelf, hub: await startHub(clock, { network, keys }), isCut: (_name, _slots) => false };
  const devices = names.map((name, index) => {
    const topic = topicOf(name, "up");
    const frame = (bytes, head) => link.publish(topic, writeMessage([bytes], tagOf(KEY, head)));
    return new FleetDevice(rig, index, { frame });
  });
  const slots = new Map(names.map((name, index) => [name, new SimulatedSlots(devices[index], shelf)]));
  link.subscribe("orix/1/+/+/tell", (topic, payload) => {
    const name = deviceOf(topic, "controlDown");
    const message = readControlMessage(payload, KEY, "controlDown");
    if (message.subject !== "update" || fleet.isCut(name, slots.get(name))) return;
    const body = slots.get(name).answer(message.body);
    link.publish(topicOf(name, "controlUp"), writeControlMessage({ ...message, body }, KEY, "controlUp"));
  });
  await clock.pass();
  return Object.assign(fleet, {
    async pass(minutes) {
      for (let step = 0; step < 2 * minutes; step++) {
        for (const device of devices) device.runUntil(clock.nowMs + MINUTE / 2);
        await clock.pass(MINUTE / 2);
      }
    },
    async restartHub() {
      fleet.hub.crash();
      fleet.hub = await startHub(clock, { network, keys, store: fleet.hub.store });
    },
    running: (bundle) =>
      devices.filter(({ world }) => Buffer.from(bundle.digest).equals(world.kernel.program.digest)).length,
    touched: () => names.filter((name) => slots.get(name).progress.number > 0),
    sealAll: () => clock.run(Promise.resolve(devices.map(({ world }) => world.seal()))),
  });
}

test("of 1,000 devices, a pack that traps reaches only the canaries and is rolled back; a good one reaches all", async () => {
  const fleet = await startFleet(1000);
  const bad = secondWith({ fatal: 0 });
  await fleet.hub.start(release(bad, 1));
  await fleet.pass(2);
  const status = await fleet.hub.status();
  expect(status).toMatchObject({
    phase: "rolled-back",
    reason: expect.stringMatching(/^the pack trapped/),
    canaries: 50,
  });
  expect([status.stages.waiting, fleet.touched().length, fleet.running(first)]).toEqual([950, 50, 1000]);
  const [canary] = fleet.touched();

  await fleet.hub.start(release(second, 2), { silenceMs: 2.5 * MINUTE });
  await fleet.pass(0.5);
  expect([(await fleet.hub.status()).phase, fleet.running(second)]).toEqual(["canary", 50]);
  // While downloads stall, no more begin.
  fleet.isCut = (_, { progress }) => progress.stage === "loading";
  await fleet.pass(1.5);
  expect((await fleet.hub.status()).stages).toEqual({ updated: 50, loading: 500, waiting: 450 });
  fleet.isCut = () => false;
  await fleet.pass(2.5);
  expect(await fleet.hub.status()).toMatchObject({ phase: "done", stages: { updated: 1000 } });
  expect([fleet.running(second), fleet.shelf.kernels.size]).toEqual([1000, 2]);

  await fleet.sealAll();
  expect(await fleet.hub.packsOf(canary, { first, bad, second })).toEqual(["first", "bad", "first", "second"]);
  expect(await audit(folder, fleet.hub.store, canary)).toMatchObject({ ok: true, readings: 7 });
  expect([(await fleet.hub.store.logs()).length, fleet.hub.causes("refusal")]).toEqual([1000, []]);
}, 60_000);

test("a pack that runs out of gas, or whose devices fall silent, is rolled back", async () => {
  const fleet = await startFleet(40);
  await fleet.hub.start(release(secondWith({ greedy: 0 }), 1), { trialMs: 2 * MINUTE });
  await fleet.pass(2);
  const status = await fleet.hub.status();
  expect([status.phase, status.troubles[0].reason]).toEqual([
    "rolled-back",
    expect.stringMatching(/^misbehave ran out of gas/),
  ]);
  expect([fleet.touched().length, fleet.running(first)]).toEqual([2, 40]);

  fleet.isCut = (_, slots) => slots.progress.stage === "trial";
  await fleet.hub.start(release(second, 2));
  await fleet.pass(1);
  expect(await fleet.hub.status()).toMatchObject({ phase: "rolling-back", stages: { silent: 2, waiting: 38 } });
  fleet.isCut = () => false;
  await fleet.pass(1);
  expect([(await fleet.hub.status()).phase, fleet.running(first)]).toEqual(["rolled-back", 40]);
});

test("a roll-out resumes after lost control messages and a hub's crash, passes over canaries that are offline, and waits for them", async () => {
  const fleet = await startFleet(10);
  await fleet.hub.start(release(second, 1), { canary: 10 });
  let [offline, chunks] = [undefined, 0];
  fleet.isCut = (name, { progress }) => {
    offline ??= name;
    return name === offline || progress.offset > 0;
  };
  await fleet.pass(1);
  expect((await fleet.hub.status()).stages).toEqual({ unreached: 1, loading: 1, waiting: 8 });
  await fleet.restartHub();
  const [canary] = fleet.touched();
  fleet.isCut = (name, { progress }) => {
    if (name === canary && progress.stage === "loading") chunks++;
    return name === offline;
  };
  await fleet.pass(3);
  // One question, and each chunk but the first.
  expect(chunks).toBe(Math.ceil(second.bytes.length / 16_384));
  expect(await fleet.hub.status()).toMatchObject({ phase: "done", stages: { updated: 9, unreached: 1 } });
  fleet.isCut = () => false;
  await fleet.pass(4);
  expect([(await fleet.hub.status()).stages, fleet.running(second)]).toEqual([{ updated: 10 }, 10]);
});

test("an admin halts, resumes and rolls back, and only the named and tagged devices take part", async () => {
  const fleet = await startFleet(12);
  await expect(fleet.hub.start(release(second, 1), { to: ["d99"] })).rejects.toThrow(/No device "d99"/);
  await fleet.hub.store.commit([], [saveTag("north", [{ log: "d2", entity: "" }], true)]);
  await fleet.hub.start(release(second, 1), { to: ["d1*"], tag: "north" });
  await fleet.pass(0.5);
  await fleet.hub.change("halt");
  await fleet.pass(3);
  expect(await fleet.hub.status()).toMatchObject({
    phase: "canary",
    isHalted: true,
    stages: { updated: 1, waiting: 3 },
  });
  await fleet.hub.change("resume");
  await fleet.pass(2);
  expect([(await fleet.hub.status()).phase, fleet.touched()]).toEqual(["done", ["d1", "d2", "d10", "d11"]]);
  await fleet.hub.change("rollback");
  await fleet.pass(0.5);
  expect(await fleet.hub.status()).toMatchObject({
    phase: "rolled-back",
    reason: "an admin (test) asked",
    stages: { restored: 4 },
  });
  expect(fleet.running(first)).toBe(12);
  await expect(fleet.hub.change("resume")).rejects.toThrow(/has been rolled back/);
});

test("a release that is older, is another's or would lose state changes no device", async () => {
  const fleet = await startFleet(2);
  const outcome = async (made, wishes = {}) => {
    await fleet.hub.start(made, wishes);
    await fleet.pass(3);
    const { phase, troubles } = await fleet.hub.status();
    return [phase, troubles[0]?.reason, fleet.running(second)];
  };
  const stranger = { name: "author", seed: new Uint8Array(32).fill(12) };
  expect(await outcome(release(second, 5, stranger))).toEqual([
    "rolled-back",
    "it does not trust the release's key",
    0,
  ]);
  expect(await outcome(release(second, 5))).toEqual(["done", undefined, 2]);
  const forget = ["humidity", "mark", "frost", "Shelf", "fatal", "greedy"];
  await expect(outcome(release(first, 4), { forget })).rejects.toThrow("has taken release 5, which is newer");
  // A hub that does not know of that release hears it from the devices.
  await fleet.hub.store.commit([], [{ sql: "update targets set stage = 'current' where rollout = 2", rows: [[]] }]);
  expect(await outcome(release(first, 4), { forget })).toEqual([
    "rolled-back",
    "it has taken release 5, which is newer",
    2,
  ]);
  const remedy =
    /Fridge.humidity is gone.*Start with --forget humidity --forget mark --forget frost --forget Shelf --forget fatal --forget greedy/;
  await expect(outcome(release(first, 6))).rejects.toThrow(remedy);
  expect(await outcome(release(first, 6), { forget: ["mark"] }).catch(String)).toMatch(
    /one of 2, would lose.*humidity/,
  );
  expect(await outcome(release(first, 6), { forget })).toEqual(["done", undefined, 0]);
  await fleet.hub.start(release(second, 7));
  await expect(fleet.hub.change("rollback", 4)).rejects.toThrow("A later roll-out has taken over");
});
