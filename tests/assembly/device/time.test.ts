import { join } from "node:path";
import { expect, test } from "vitest";
import { Start, Status } from "../../../firmware-sim/device.ts";
import { exportLog } from "../../../host/log/node/export.ts";
import { verify } from "../../../host/log/node/verify.ts";
import { Input } from "../../../host/world/abi.ts";
import { EPOCH, HOUR, MINUTE, scratchFolder, trusted, writeLog } from "../../worlds.ts";
import { bundle, newRig, reading } from "./rig.ts";

const folder = scratchFolder();
const iso = (minutes) => new Date(EPOCH + minutes * MINUTE).toISOString();
const countOf = (rig, kind) => rig.audit().inputs.filter((input) => input === kind).length;

/** The time column of the hub's copy. */
async function timesAtHub(rig) {
  await rig.drain();
  const path = writeLog(join(folder, "log.orix"), bundle, rig.frames);
  expect(await verify(path, trusted)).toMatchObject({ ok: true });
  let text = "";
  for await (const piece of exportLog(path)) text += piece;
  return text
    .trim()
    .split("\n")
    .slice(1)
    .map((line) => line.split(",")[0]);
}

test("readings from before the device knew the time get their true times", async () => {
  const rig = newRig();
  rig.isOnline = false;
  await rig.bench.boot(1n);
  for (const _ of [1, 2, 3]) await rig.read(4000, 50 * MINUTE);
  expect(await timesAtHub(rig)).toEqual([50, 100, 150].map(iso));
});

test("a boot that never learned the time gets bounds that hold the truth", async () => {
  const rig = newRig();
  await rig.bench.boot(1n);
  await rig.read(4000, 10 * MINUTE);
  rig.isOnline = false;
  // The power is off for 20 minutes, on for 5, and off for 30.
  rig.bench.utcMs += 20 * MINUTE;
  await rig.bench.boot(2n);
  await rig.read(4000, 5 * MINUTE);
  rig.bench.utcMs += 30 * MINUTE;
  rig.isOnline = true;
  await rig.bench.boot(3n);
  await rig.read(4000, MINUTE);
  expect(await timesAtHub(rig)).toEqual([iso(10), `${iso(15)}/${iso(65)}`, iso(66)]);
});

test("an acknowledgement that was held up, or is from before a boot, does not set the clock", async () => {
  for (const hasBooted of [false, true]) {
    const rig = newRig();
    rig.isOnline = false;
    await rig.bench.boot(1n);
    // The second frame is the boot's own, and so the first whose acknowledgement could tell the time.
    rig.isOnline = true;
    rig.device.receive(rig.bench.uplink(rig.sent[0].bytes)[0], 0);
    rig.device.poll(0);
    const [old] = rig.bench.uplink(rig.device.outgoing.pop());
    rig.isOnline = false;
    await rig.read(4000, 10 * MINUTE);
    if (hasBooted) await rig.bench.boot(2n);
    rig.isOnline = true;
    expect(rig.device.receive(old, rig.bench.counterMs)).toBe(Status.ok);
    await rig.bench.settle();
    await rig.read(4000);
    await rig.drain();
    expect((await timesAtHub(rig)).at(-1)).toBe(iso(11));
    expect(countOf(rig, Input.clock)).toBe(1);
  }
});

test("the firmware's clock is logged only when it is news, and the hub's is then ignored", async () => {
  const rig = newRig({ keepsTime: true });
  await rig.bench.boot(1n);
  for (const [aheadMs, zoneMs] of [
    [HOUR, 0],
    [HOUR + 900, 0],
    [HOUR - 900, 0],
    [HOUR + 2 * MINUTE, 0],
    [HOUR + 2 * MINUTE, HOUR],
  ]) {
    expect(rig.device.clock(rig.bench.utcMs + aheadMs, zoneMs, rig.bench.counterMs)).toBe(Status.ok);
    await rig.read(4000);
  }
  expect(await timesAtHub(rig)).toEqual([61, 62, 63, 66, 67].map(iso));
  expect(countOf(rig, Input.clock)).toBe(3);
});

test("time runs on through the counter's wraps, with nothing to do for months", async () => {
  const rig = newRig();
  await rig.bench.boot(1n);
  rig.bench.sleepsDeeply = true;
  await rig.read(4000, 200 * 24 * HOUR);
  expect(await timesAtHub(rig)).toEqual([iso(200 * 24 * 60)]);
  expect([countOf(rig, Input.boot), countOf(rig, Input.clock)]).toEqual([1, 1]);
});

test("a counter that was reset is a boot, even if the firmware calls it a wake; a moment's slip is not", async () => {
  const rig = newRig();
  await rig.bench.boot(1n);
  await rig.read(4000, 10 * MINUTE);
  expect(rig.device.submit(reading(4001), rig.bench.counterMs - 5)).toBe(Status.ok);
  await rig.bench.boot(2n, Start.wake);
  await rig.read(4002);
  expect(await timesAtHub(rig)).toEqual([10, 10, 11].map(iso));
  expect(countOf(rig, Input.boot)).toBe(2);
});
