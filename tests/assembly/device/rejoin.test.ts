// A virtual device and a real hub, which loses what it had acknowledged.

import { join } from "node:path";
import { expect, test } from "vitest";
import { Start } from "../../../firmware-sim/device.ts";
import { PowerCut } from "../../../firmware-sim/flash.ts";
import { verify } from "../../../host/log/node/verify.ts";
import { archive } from "../../../host/plugins/checkpoints/archive.ts";
import { Hub } from "../../../host/runtime/hub/hub.ts";
import { openSqlite } from "../../../host/store/sqlite.ts";
import { topicOf } from "../../../host/sync/topics.ts";
import { fakeClock, fakeLink } from "../../network.ts";
import { MINUTE, scratchFolder, signer, trusted } from "../../worlds.ts";
import { bundle, KEY, newRig } from "./rig.ts";

const folder = scratchFolder();

/** Points the device at a new hub that has taken these messages. */
async function useHub(rig, backup = []) {
  const [store, link, notices] = [openSqlite(":memory:"), fakeLink(), []];
  const clock = { ...fakeClock(), utcMs: () => rig.bench.utcMs, steadyMs: () => rig.bench.utcMs };
  const onNotice = ({ cause }) => notices.push(cause);
  const hub = new Hub({ store, link, clock, bundles: [bundle], keyOf: async () => KEY, onNotice });
  await hub.start();
  await hub.ready;
  const taken = [];
  rig.bench.uplink = async (payload) => {
    taken.push(payload);
    link.deliver({ topic: topicOf("a", "up"), payload });
    await hub.idle();
    return link.queue.splice(0).map((answer) => answer.payload);
  };
  for (const payload of backup) await rig.bench.uplink(payload);
  async function verified() {
    const path = join(folder, "a.orix");
    await archive(store, (await store.logs("a")).at(-1), path, signer);
    return { ...(await verify(path, trusted)), pending: rig.device.pending() };
  }
  return { taken, notices, verified };
}

async function read(rig, count) {
  for (let i = 0; i < count; i++) await rig.read(4000 + i);
}

/** Five readings are in the backup, and `since` more were acknowledged after it. */
async function restored(since, changes = {}) {
  const rig = newRig({ batch: 1, ...changes });
  const { taken } = await useHub(rig);
  await rig.bench.boot(1n);
  await read(rig, 5);
  const backup = taken.slice();
  await read(rig, since);
  return { rig, backup, whole: taken };
}

test.each([1024, 32])("over a link of %i bytes, a restored hub gets back all that flash still holds", async (bytes) => {
  const { rig, backup } = await restored(30, { messageBytes: bytes });
  const hub = await useHub(rig, backup);
  await read(rig, 3);
  expect(await hub.verified()).toMatchObject({ ok: true, firstFrame: 0, readings: 38, gaps: [], pending: 0 });
  expect(hub.notices).toEqual([]);
});

test("so does a new hub", async () => {
  const { rig } = await restored(10);
  const hub = await useHub(rig);
  await read(rig, 1);
  expect(await hub.verified()).toMatchObject({ ok: true, firstFrame: 0, readings: 16, gaps: [], pending: 0 });
});

test("when flash no longer holds it, the log goes on after a named gap, and the right hub can still be made whole", async () => {
  const { rig, backup, whole } = await restored(250);
  const hub = await useHub(rig, backup);
  await read(rig, 4);
  // The first of the four was in the frame that the hub could not place.
  expect(await hub.verified()).toMatchObject({ ok: true, readings: 3, gaps: [{ cause: "missing" }], pending: 0 });
  expect(hub.notices).toEqual(["joined"]);
  const right = await useHub(rig, whole);
  await read(rig, 1);
  expect(await right.verified()).toMatchObject({ ok: true, firstFrame: 0, readings: 260, pending: 0 });
});

test("a hub from before the device's log began gets that log, though not on the strength of one message", async () => {
  const { rig, whole } = await restored(20);
  await useHub(rig);
  await rig.bench.boot(2n, Start.newLog);
  await read(rig, 5);
  const hub = await useHub(rig, whole);
  await read(rig, 1);
  expect(rig.device.pending()).toBe(1);
  await rig.bench.runUntil(rig.bench.utcMs + 2 * MINUTE);
  expect(await hub.verified()).toMatchObject({ ok: true, serial: 2, readings: 6, gaps: [], pending: 0 });
});

test("a power cut while it goes back, or opens a gap, forks nothing", async () => {
  for (const since of [10, 250]) {
    const { rig, backup } = await restored(since);
    rig.bench.uplink = () => [];
    await read(rig, 1);
    const hub = await useHub(rig, backup);
    // Each boot gets a little further than the last.
    let cuts = 0;
    for (let isDone = false; !isDone; ) {
      rig.flash.cut = { after: rig.flash.operations + 7 * cuts, reached: () => 0x5a };
      try {
        await rig.bench.boot(1n);
        isDone = true;
      } catch (error) {
        if (!(error instanceof PowerCut)) throw error;
        cuts++;
      }
    }
    rig.flash.cut = undefined;
    await read(rig, 1);
    expect(cuts).toBeGreaterThan(5);
    expect(await hub.verified()).toMatchObject({ ok: true, readings: since === 10 ? 17 : 1, pending: 0 });
    expect(hub.notices).toEqual(since === 10 ? [] : ["joined"]);
  }
});
