// Virtual devices, which run tiny.wasm over flash, with a whole hub.

import { expect, test } from "vitest";
import { Bench } from "../../../firmware-sim/bench.ts";
import { Start } from "../../../firmware-sim/device.ts";
import { UpdatableDevice } from "../../../firmware-sim/update/device.ts";
import { VirtualDevice } from "../../../firmware-sim/virtual.ts";
import { topicOf } from "../../../host/sync/topics.ts";
import { Input } from "../../../host/world/abi.ts";
import { Cells } from "../../../host/world/cells.ts";
import { first, release, second, startHub } from "../../releases.ts";
import { audit, siteClock, uplinks } from "../../sites.ts";
import { scratchFolder } from "../../worlds.ts";
import { CONFIG, KEY, reading, UPDATE } from "./rig.ts";

const folder = scratchFolder();

async function connect() {
  const clock = siteClock();
  const network = uplinks(clock);
  const link = network.join();
  const hub = await startHub(clock, { network, keys: new Map([["d", KEY]]) });
  const [answers, messages] = [[], []];
  link.subscribe(topicOf("d", "down"), (_, payload) => answers.push(payload));
  link.subscribe(topicOf("d", "controlDown"), (_, payload) => messages.push(payload));
  async function uplink(message) {
    link.publish(topicOf("d", "up"), message);
    await clock.pass();
    return answers.splice(0);
  }
  /** Firmware that takes no updates leaves control messages unanswered. */
  async function pass(bench, seconds) {
    for (let second = 0; second < seconds; second++) {
      await clock.pass(1000);
      await bench.runUntil(clock.utcMs());
      for (let message = messages.shift(); message; message = messages.shift()) {
        const answer = bench.device.answer?.(message, bench.counterMs);
        if (answer) link.publish(topicOf("d", "controlUp"), answer);
        await bench.settle();
        await clock.pass();
      }
    }
  }
  return { hub, pass, benchOf: (device) => new Bench(device, uplink, clock.utcMs()) };
}

const seal = () => new Cells().begin(Input.seal, 0, 0).view();

test("a device that interprets its pack is updated and rolled back by a hub, and one log verifies", async () => {
  const { hub, pass, benchOf } = await connect();
  const device = new UpdatableDevice(first, CONFIG, UPDATE);
  const bench = benchOf(device);
  await bench.boot(1n);
  await bench.submit(reading(5));
  await hub.start(release(second, 4));
  await pass(bench, 10);
  await bench.submit(reading(-1));
  await pass(bench, 70);
  expect([(await hub.status()).phase, hub.events().map((event) => event.split(" ").slice(1).join(" "))]).toEqual([
    "done",
    ["d frost raised"],
  ]);
  await hub.change("rollback");
  await pass(bench, 5);
  await bench.submit(reading(6));
  await bench.submit(seal());
  expect([(await hub.status()).phase, await hub.packsOf("d")]).toEqual(["rolled-back", ["first", "second", "first"]]);
  expect(await audit(folder, hub.store, "d")).toMatchObject({
    ok: true,
    frames: (await hub.store.logs())[0].frames,
    readings: 3,
  });
});

test("firmware that its own bootloader replaces is heard once the hub has its pack, in a log that follows the first", async () => {
  const { hub, pass, benchOf } = await connect();
  const before = benchOf(new VirtualDevice(first, CONFIG));
  await before.boot(1n);
  for (const cells of [reading(5), seal()]) await before.submit(cells);
  const device = new VirtualDevice(second, CONFIG, before.device.flash);
  const after = benchOf(device);
  await after.boot(2n, Start.newLog);
  for (const cells of [new Cells().begin(Input.reading, 0, 0).add(17, 0, 6).view(), seal()]) await after.submit(cells);
  expect([device.pending() > 0, hub.notices.at(-1).reason]).toEqual([true, expect.stringMatching(/is not installed/)]);
  await hub.start(release(second, 1));
  await pass(after, 60);
  expect([device.pending(), (await hub.status()).stages]).toEqual([0, { unreached: 1 }]);
  expect(await hub.store.logs("d")).toMatchObject([{ serial: 1 }, { serial: 2, predecessor: 1, forkedAt: null }]);
  for (const serial of [1, 2])
    expect(await audit(folder, hub.store, "d", serial)).toMatchObject({ ok: true, readings: 1 });
});
