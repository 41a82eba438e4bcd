import { join } from "node:path";
import { expect, test } from "vitest";
import { audit } from "../../../../host/log/node/audit.ts";
import { rebuiltDigest } from "../../../../host/log/node/rebuild.ts";
import { encodeBundle } from "../../../../host/pack/bundle.ts";
import { linkSources } from "../../../../host/pack/sources.ts";
import { fridgePack, scratchFolder, startWorld, trusted, writeLog } from "../../../worlds.ts";

const fridge = await fridgePack();
const folder = scratchFolder();
const digest = Buffer.from(fridge.digest).toString("hex");
const logOf = (name, bundle) => writeLog(join(folder, name), bundle, startWorld(bundle).frames);

test("a bundle whose source lies about its wasm replays, but fails --pack and --rebuild", async () => {
  const sources = { "pack.axion": fridge.sources["pack.axion"].replace("Limits.high - 0.5", "Limits.high - 5") };
  const [honest, lying] = [logOf("honest", fridge), logOf("lying", encodeBundle({ ...fridge, sources }))];
  expect((await audit([lying], trusted)).ok).toBe(true);
  expect((await audit([lying], { ...trusted, packs: [digest] })).reason).toMatch(/not the one required/);
  expect((await audit([lying], { ...trusted, rebuild: true })).reason).toMatch(/not what its source builds/);
  const { logs } = await audit([honest], { ...trusted, packs: [digest.toUpperCase()], rebuild: true });
  expect(logs).toMatchObject([{ ok: true, isRebuilt: true }]);
});

test("a rebuild is stopped at its time", async () => {
  await expect(rebuiltDigest(fridge, 50)).rejects.toThrow("still compiling after 0.05 s");
});

test("a rebuild takes its systems from the bundle, and never from the disk", () => {
  const text = 'namespace a system s from "./lib/s.ts"';
  const [system, main] = linkSources({ "lib/s.ts": "", "pack.axion": text });
  expect(main.links.get("./lib/s.ts")).toBe(system);
  expect(() => linkSources({ "pack.axion": text })).toThrow(/does not hold this file/);
});
