// What any updatable device must do, whether it is virtual or C glue on an interpreter.

import { expect, test } from "vitest";
import { Status } from "../../../firmware-sim/device.ts";
import { sha256 } from "../../../host/base/node-crypto.ts";
import { encodeBundle } from "../../../host/pack/bundle.ts";
import { writeDirective } from "../../../host/sync/directives.ts";
import { Input } from "../../../host/world/abi.ts";
import { first, second, secondWith } from "../../releases.ts";
import { columnOf, DEADLINE_MS, KEY, parcelOf, rigOf } from "./rig.ts";

export const parcel = parcelOf(second, 5);
const runs = ({ pack }) => [first, second].findIndex(({ digest }) => Buffer.from(digest).equals(pack));
export const standing = (report) => [report.stage, report.number, runs(report)];

/** `blankDevice` gives one with nothing in its flash. `cutAfter` has its power fail in a later flash operation. */
export function testUpdates({ blankDevice, cutAfter, isCut, stride }) {
  async function start() {
    const device = await blankDevice();
    const rig = rigOf(device);
    await rig.bench.boot(1n);
    const degrees = async (name) => Number((await device.get(0, columnOf(name))) >> 32n);
    return Object.assign(rig, {
      device,
      degrees,
      ask: async () => standing(await rig.order({ type: "ask", number: 0 })),
    });
  }

  test("values, timers and waiting frames go into a new pack and back, on one chain, by the firmware's numbers", async () => {
    const rig = await start();
    await rig.read(12);
    rig.isOnline = false;
    await rig.bench.boot(2n);
    await rig.read(11);
    expect(standing(await rig.send(parcel))).toEqual(["trial", 5, 1]);
    await rig.read(10);
    expect([await rig.degrees("warmest"), await rig.degrees("temperature")]).toEqual([12, 10]);
    // Nobody had set it, so it is the new pack's.
    expect(await rig.device.get(0, 6)).toBe(7n << 32n);
    expect(standing(await rig.order({ type: "keep", number: 5 }))).toEqual(["kept", 5, 1]);
    await rig.bench.boot(3n);
    await rig.bench.runUntil(rig.bench.utcMs + 2 * DEADLINE_MS);
    await rig.read(-2);
    expect(standing(await rig.order({ type: "revert", number: 5 }))).toEqual(["reverted", 5, 0]);
    await rig.read(4);
    expect(await rig.audit()).toEqual({
      causes: ["start", "upgrade", "upgrade"],
      values: [12, 11, 10, -2, 4],
      events: ["16 too_warm raised", "24 too_warm cleared", "24 frost raised"],
    });
  });

  test("a pack that traps, or that the hub does not confirm, gives way to the one before, and no reading is lost", async () => {
    const rig = await start();
    await rig.send(parcel);
    for (const degrees of [5, 75, 6]) await rig.read(degrees);
    expect([await rig.ask(), await rig.degrees("warmest")]).toEqual([["trapped", 5, 0], 75]);
    await rig.send(parcelOf(second, 6));
    rig.isOnline = false;
    await rig.read(7);
    await rig.bench.runUntil(rig.bench.utcMs + DEADLINE_MS - 61_000);
    expect(await rig.ask()).toEqual(["trial", 6, 1]);
    await rig.read(3);
    expect(await rig.ask()).toEqual(["unconfirmed", 6, 0]);
    expect((await rig.audit()).values).toEqual([5, 75, 6, 7, 3]);
  });

  test("a directive that was taken just before an update is not taken again after the way back", async () => {
    const rig = await start();
    const binding = Buffer.concat([Buffer.of(1, 0, 0, 0, 0, 0, 0, 0), first.digest.subarray(0, 8)]);
    const directive = writeDirective({ number: 1, kind: Input.set, entity: 0, operands: [6, 9n << 32n] }, KEY, binding);
    const give = () => rig.device.receive(directive, rig.bench.counterMs);
    rig.isOnline = false;
    expect(await give()).toBe(Status.ok);
    await rig.send(parcel);
    expect(await rig.device.get(0, 6)).toBe(9n << 32n);
    await rig.order({ type: "revert", number: 5 });
    expect(await give()).toBe(Status.refused);
  });

  test("a third pack falls back to the second", async () => {
    const rig = await start();
    await rig.send(parcel);
    await rig.order({ type: "keep", number: 5 });
    await rig.send(parcelOf(secondWith({ fatal: 20 }), 6, { running: second }));
    for (const degrees of [5, 25]) await rig.read(degrees);
    await rig.bench.boot(2n);
    expect([await rig.ask(), (await rig.audit()).values]).toEqual([
      ["trapped", 6, 1],
      [5, 25],
    ]);
  });

  test("a release that traps while the next is loading gives way to the firmware's pack, on one chain", async () => {
    const rig = await start();
    await rig.send(parcel);
    await rig.order({ type: "keep", number: 5 });
    await rig.order(parcelOf(secondWith({ fatal: 20 }), 6, { running: second }).offer);
    for (const degrees of [5, 75, 6]) await rig.read(degrees);
    expect([await rig.ask(), (await rig.audit()).values]).toEqual([
      ["unfit", 6, 0],
      [5, 75, 6],
    ]);
  });

  test("if the pack before traps too, the firmware's takes the reading in a new log, and can be updated again", async () => {
    const rig = await start();
    await rig.send(parcel);
    await rig.order({ type: "keep", number: 5 });
    await rig.send(parcelOf(secondWith({ fatal: 20 }), 6, { running: second }));
    await rig.read(5);
    expect((await rig.audit()).values).toEqual([5]);
    rig.forgetLog();
    await rig.read(75);
    await rig.bench.boot(2n);
    expect(await rig.ask()).toEqual(["trapped", 6, 0]);
    await rig.read(6);
    expect(standing(await rig.send(parcelOf(second, 7)))).toEqual(["trial", 7, 1]);
    expect(await rig.audit()).toMatchObject({ causes: ["start", "upgrade"], values: [75, 6] });
  });

  test("a release that traps with its outbox full hands over its frames, and its state crosses in the gap", async () => {
    const rig = await start();
    await rig.send(parcel);
    await rig.order({ type: "keep", number: 5 });
    await rig.audit();
    rig.isOnline = false;
    // Each raises or clears an alarm, and so is a frame. They have 32 KiB, in units of 32 bytes.
    const given = Array.from({ length: 1024 }, (_, frame) => (frame % 2 ? 5 : -2));
    for (const degrees of given) await rig.read(degrees);
    const waiting = await rig.device.pending();
    for (const degrees of [75, 6]) await rig.read(degrees);
    await rig.bench.boot(2n);
    expect([await rig.ask(), await rig.degrees("warmest")]).toEqual([["trapped", 5, 0], 75]);
    await rig.audit();
    await rig.read(7);
    const { causes, values, lostReadings } = await rig.audit();
    // Records of 64 bytes, in eight blocks of 4 KiB where there were four of 8 KiB.
    const kept = values.length - 1;
    expect(waiting - kept).toBeLessThanOrEqual(8);
    expect([causes, values]).toEqual([
      ["start", "upgrade", "gap"],
      [...given.slice(0, kept), 7],
    ]);
    expect(lostReadings).toBe(given.length + 2 - waiting);
  });

  test("a release that traps while its outbox fills its last block loses nothing", async () => {
    const rig = await start();
    await rig.send(parcel);
    await rig.order({ type: "keep", number: 5 });
    rig.isOnline = false;
    // A block of the first pack holds 63 of these frames, and its outbox has eight.
    const given = [...Array.from({ length: 7 * 63 + 8 }, (_, frame) => (frame % 2 ? 5 : -2)), 75, 6];
    for (const degrees of given) await rig.read(degrees);
    expect(await rig.audit()).toMatchObject({ causes: ["start", "upgrade", "upgrade"], values: given });
  });

  test("what is unsigned, older, altered or unable to start is refused, and replayed orders bring nothing back", async () => {
    const rig = await start();
    await rig.read(5);
    const send = async (given) => standing(await rig.send(given));
    const withSeal = (seal) => ({ ...parcel, offer: { ...parcel.offer, seal } });
    const stranger = { name: "author", seed: new Uint8Array(32).fill(12) };
    expect(await send(withSeal(Buffer.from(parcel.offer.seal).fill(0, 68)))).toEqual(["untrusted", 5, 0]);
    expect(await send(withSeal(Buffer.from(parcel.offer.seal).fill(9, 0, 1)))).toEqual(["untrusted", 9, 0]);
    expect(await send(parcelOf(second, 5, { by: stranger }))).toEqual(["untrusted", 5, 0]);
    expect(await send(parcelOf(second, 3))).toEqual(["none", 3, 0]);
    // A hub that puts other code under a true seal.
    const bytes = Buffer.concat([parcel.bytes.subarray(0, -1), Buffer.of(~parcel.bytes.at(-1))]);
    expect(await send({ ...parcel, bytes, offer: { ...parcel.offer, image: sha256(bytes) } })).toEqual(["unfit", 5, 0]);
    expect(await send(parcelOf(secondWith({ fatal: 0 }), 6))).toEqual(["unfit", 6, 0]);

    const [seventh, eighth] = [7, 8].map((number) => parcelOf(second, number));
    await rig.send(seventh);
    await rig.order({ type: "revert", number: 7 });
    expect(await send(seventh)).toEqual(["reverted", 7, 0]);
    await rig.send(eighth);
    await rig.order({ type: "keep", number: 8 });
    expect(standing(await rig.order({ type: "revert", number: 7 }))).toEqual(["kept", 8, 1]);
    expect(await send(parcelOf(encodeBundle({ ...second, sources: {} }), 7, { running: second }))).toEqual([
      "kept",
      8,
      1,
    ]);
    expect((await rig.audit()).causes).toEqual(["start", "upgrade", "upgrade", "upgrade"]);
  });

  test("a power cut at any point of an update and its fall-back leaves one pack or the other, and the log whole", async () => {
    const steps = [
      (rig) => rig.send(parcel),
      (rig) => rig.read(6),
      (rig) => rig.order({ type: "keep", number: 5 }),
      (rig) => rig.read(75),
    ];
    const seen = new Set();
    for (let cut = 0, wasCut = true; wasCut; cut += stride(cut)) {
      const rig = await start();
      await rig.read(5);
      await cutAfter(rig.device, cut);
      wasCut = false;
      for (const step of steps) {
        try {
          await step(rig);
        } catch (error) {
          if (!isCut(error)) throw error;
          wasCut = true;
          await rig.bench.boot(2n);
          const report = await rig.order({ type: "ask", number: 0 });
          seen.add(`${report.stage} ${runs(report)}${report.stage === "loading" && report.offset ? " resumed" : ""}`);
          await step(rig);
        }
      }
      await cutAfter(rig.device, Number.POSITIVE_INFINITY);
      const { causes, values } = await rig.audit();
      // The reading that the cut interrupted was given again.
      expect([cut, await rig.ask(), causes, [...new Set(values)]]).toEqual([
        ...[cut, ["trapped", 5, 0]],
        ...[
          ["start", "upgrade", "upgrade"],
          [5, 6, 75],
        ],
      ]);
    }
    expect([...seen].sort()).toEqual(["kept 1", "loading 0", "loading 0 resumed", "none 0", "trapped 0", "trial 1"]);
  }, 600_000);
}
