import { join } from "node:path";
import { expect, test } from "vitest";
import { UpdatableDevice } from "../../../firmware-sim/update/device.ts";
import { seedRecord } from "../../../host/log/node/seed.ts";
import { verify } from "../../../host/log/node/verify.ts";
import { encodeBundle } from "../../../host/pack/bundle.ts";
import { parcelPack } from "../../host/world/parcels.ts";
import { packNamed } from "../../packs.ts";
import { HOUR, MINUTE, scratchFolder, trusted, writeLog } from "../../worlds.ts";
import { CONFIG, parcelOf, rigOf, UPDATE } from "./rig.ts";

const path = join(scratchFolder(), "log.orix");
const config = { ...CONFIG, flashBytes: 2 ** 19, messageBytes: 2 ** 16 };

/** Goes to the same modules under another digest, and back, with `periodMs` before, between and after. */
async function thereAndBack(firmware, periodMs, seed = undefined) {
  const next = encodeBundle({ ...firmware, sources: { ...firmware.sources, "empty.ts": "" } });
  const device = new UpdatableDevice(firmware, config, UPDATE);
  if (seed) device.flash.bytes.set(seedRecord(seed), config.flashBytes - config.pageBytes);
  const rig = rigOf(device);
  const pass = () => rig.bench.runUntil(rig.bench.utcMs + periodMs);
  await rig.bench.boot(1n);
  await pass();
  await rig.send(parcelOf(next, 5, { firmware }));
  await rig.order({ type: "keep", number: 5 });
  await pass();
  await rig.order({ type: "revert", number: 5 });
  await pass();
  expect((await rig.audit()).causes).toEqual(["start", "upgrade", "upgrade"]);
  return verify(writeLog(path, [firmware, next], rig.frames), {
    ...trusted,
    ...(seed && { seedsOf: async () => [seed] }),
  });
}

test("a world of many entities, with marks, messages and timers, is carried as a verifier carries it", async () => {
  expect(await thereAndBack(await packNamed("venue"), 2 * MINUTE)).toMatchObject({ ok: true });
});

test("the ratchet stamps each hour, through an update and back", async () => {
  const verification = await thereAndBack(await parcelPack(), 1.5 * HOUR, Buffer.alloc(32, 5));
  expect(verification).toMatchObject({ ok: true, stamps: { periods: 4 } });
});
