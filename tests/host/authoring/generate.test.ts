import { spawnSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { Ajv2020 } from "ajv/dist/2020.js";
import { expect, test } from "vitest";
import { parseAllDocuments } from "yaml";
import { writeEditorTypes, writeGenerated } from "../../../host/authoring/generate.ts";
import { generateC } from "../../../host/authoring/generate-c.ts";
import { generateTs } from "../../../host/authoring/generate-ts.ts";
import { generateJsonSchema } from "../../../host/authoring/json-schema.ts";
import { newPack } from "../../../host/authoring/new.ts";
import { generateScenarioSchema } from "../../../host/authoring/scenarios/editor-schema.ts";
import { testPack } from "../../../host/authoring/scenarios/suite.ts";
import { record } from "../../../host/log/node/record.ts";
import { checkPack } from "../../../host/pack/check.ts";
import { cacheFolder, packNamed } from "../../packs.ts";
import { scratchFolder } from "../../worlds.ts";
import { AWKWARD, marketFolder } from "./market.ts";

const folder = scratchFolder();
const bundle = await packNamed(marketFolder());
const reading = {
  time: "2026-01-01T00:00:00Z",
  id: "a",
  weight: 7.5,
  stage: "Open",
  "at.x": "1.5",
  label: "x",
  sold: "4",
};
const settings = { fee: 4, "Prices.wait": "1h30m" };
writeFileSync(join(folder, "r.json"), JSON.stringify([reading]));
const { events, state, globals } = await record(bundle, join(folder, "r.json"), { set: settings, entity: "Stall" });

function tsc(cwd, ...args) {
  const { status, stdout } = spawnSync(resolve("node_modules/.bin/tsc"), args, { cwd, encoding: "utf8" });
  return { status, stdout };
}

test("the TypeScript takes what a run takes and gives, and refuses mistakes", () => {
  expect([events[0].message, state.a["at.x"]]).toEqual([AWKWARD, "1.5"]);
  expect(globals).toEqual({ "Till.total": "16" });
  writeFileSync(join(folder, "market.ts"), generateTs(bundle.schema));
  writeFileSync(
    join(folder, "use.ts"),
    `import type { Event, Readings, Run, Settings, States } from "./market";
export const run: Run = ${JSON.stringify({ events, state, globals })};
export const reading: Readings["Stall"] = ${JSON.stringify(reading)};
export const settings: Settings = ${JSON.stringify(settings)};
// @ts-expect-error
export const stage: States["Stall"]["stage"] = "Ajar";
// @ts-expect-error
export const weight: States["Stall"]["weight"] = 7.5;
// @ts-expect-error
export const rule: Event["rule"] = "light";
// @ts-expect-error
export const vague: Settings = { wait: "1h" };`,
  );
  expect(tsc(folder, "--noEmit", "--strict", "--lib", "es5", "use.ts")).toEqual({ status: 0, stdout: "" });
});

test("the JSON Schema does the same", () => {
  const ajv = new Ajv2020().addSchema(JSON.parse(generateJsonSchema(bundle.schema)), "pack");
  const valid = (pointer, value) => ajv.validate(`pack${pointer}`, value);
  const stall = "#/$defs/Readings/properties/Stall";
  expect([valid("", { events, state, globals }), valid(stall, reading), valid("#/$defs/Settings", settings)]).toEqual([
    true,
    true,
    true,
  ]);
  for (const wrong of [{ weight: 7.5 }, { sold: "1.5" }, { lamp: null }, { sales: Array(9).fill("1") }, { other: 1 }]) {
    expect(valid("", { events, state: { a: { ...state.a, ...wrong } } })).toBe(false);
  }
  expect([valid(stall, { weight: 101 }), valid("#/$defs/Settings", { "Prices.wait": "soon" })]).toEqual([false, false]);
});

test("all three carry one hash, which follows the schema", () => {
  const [, hash] = /SCHEMA_HASH = "([0-9a-f]{64})"/.exec(generateTs(bundle.schema));
  for (const text of [generateC(bundle), generateJsonSchema(bundle.schema)]) expect(text).toContain(hash);
  expect(generateTs({ ...bundle.schema, namespace: "other" })).not.toContain(hash);
});

test("only generated files are written over", () => {
  const path = join(folder, "out.txt");
  for (const text of [generateTs(bundle.schema), generateC(bundle), generateJsonSchema(bundle.schema), "mine"])
    writeGenerated(path, text);
  expect(() => writeGenerated(path, generateTs(bundle.schema))).toThrow("orix did not generate it");
  expect(readFileSync(path, "utf8")).toBe("mine");
});

test("an editor's schema takes real scenarios, and marks a mistyped key", async () => {
  const validate = new Ajv2020().compile(JSON.parse(generateScenarioSchema(await checkPack("cold-chain"))));
  const scenarios = parseAllDocuments(readFileSync("packs/cold-chain/scenarios/alarms.yaml", "utf8"));
  expect(new Set(scenarios.map((scenario) => validate(scenario.toJS())))).toEqual(new Set([true]));
  expect(validate({ steps: [{ raed: {} }] })).toBe(false);
});

test("a new pack passes its scenario, and its editor types check a system", async () => {
  const pack = join(folder, "9 Glass-house é");
  await newPack(pack);
  expect((await checkPack(pack)).namespace).toBe("my.pack_9_glass_house_e");
  expect(await testPack(pack, { cacheFolder })).toMatchObject({ ok: true, unfired: [] });

  const [axion, system] = ["axion", "ts"].map(
    (kind) => new RegExp(`\`\`\`${kind}\n(.*?)\`\`\``, "s").exec(readFileSync("docs/systems.md", "utf8"))[1],
  );
  writeFileSync(join(pack, "pack.axion"), axion);
  writeFileSync(join(pack, "fly.ts"), system);
  expect(tsc(pack).stdout).toContain("has no exported member 'Bee'");
  await writeEditorTypes(pack);
  expect(tsc(pack)).toEqual({ status: 0, stdout: "" });
});

test("a new pack replaces nothing", async () => {
  const pack = join(folder, "taken");
  mkdirSync(pack);
  writeFileSync(join(pack, "tsconfig.json"), "mine");
  await expect(newPack(pack)).rejects.toThrow("tsconfig.json exists");
  expect([readdirSync(pack), readFileSync(join(pack, "tsconfig.json"), "utf8")]).toEqual([["tsconfig.json"], "mine"]);
});
