// `orix new`: a small pack that works, to be changed into one's own.

import { lstatSync, mkdirSync, writeFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { OrixError } from "../base/errors.ts";
import { PACK_FILE } from "../pack/root.ts";
import { EDITOR_FILES, writeEditorTypes } from "./generate.ts";

const RULES = `
// Settings, which an operator can change without a new build.
config Limits {
    low: fixed = 12,
    delay: duration = 10m
}

entity Room {
    @key
    id: string,

    // Set by readings. An hour after the last, it is absent and the heater is off.
    @input @unit("°C") @valid(-40, 80) @stale(1h)
    temperature: fixed,

    average: fixed => mean(temperature),

    @output
    heater: bool = false
}

rule heat on Room {
    when temperature < Limits.low
    until temperature >= Limits.low + 2
    set heater = true
    else set heater = false
}

rule frost on Room {
    when temperature < 2 for Limits.delay
    alarm "Frost"
}
`;

const SCENARIO = `# yaml-language-server: $schema=../types/scenario.schema.json
name: A cold night turns the heater on and raises the frost alarm
steps:
  - { at: 0m, read: { temperature: 15 }, expect: { heater: false } }
  - { at: 30m, every: 10m, series: { temperature: [11, 1, 0] }, expect: { heater: true } }
  # (30 × 15 + 10 × 11 + 10 × 1 + 10 × 0) / 60
  - { at: 1h, read: { temperature: 14 }, expect: { heater: false, average: 9.5 } }
events:
  - { at: 50m, rule: frost, kind: raised }
  - { at: 1h, rule: frost, kind: cleared }
`;

/** For editors only: orix compiles systems itself. */
const TSCONFIG = {
  compilerOptions: { strict: true, noEmit: true, target: "es2022", module: "preserve", lib: ["es5"], types: [] },
};

function namespaceOf(folder: string): string {
  const words =
    basename(resolve(folder))
      .normalize("NFKD")
      .replace(/\p{M}/gu, "")
      .toLowerCase()
      .match(/[a-z0-9]+/g) ?? [];
  return (/^[a-z]/.test(words[0] ?? "") ? words : ["pack", ...words]).join("_");
}

/** Gives the paths of the files that it made. If any of them exists, it makes none. */
export async function newPack(folder: string): Promise<string[]> {
  const files = Object.entries({
    [PACK_FILE]: `namespace my.${namespaceOf(folder)}\n${RULES}`,
    "scenarios/cold-night.yaml": SCENARIO,
    "tsconfig.json": `${JSON.stringify(TSCONFIG, null, 2)}\n`,
  }).map(([name, text]) => [join(folder, name), text]);
  const paths = [...files.map(([path]) => path), ...EDITOR_FILES.map((name) => join(folder, "types", name))];
  try {
    const taken = paths.find((path) => lstatSync(path, { throwIfNoEntry: false }));
    if (taken) throw new Error(`${taken} exists`);
    for (const path of paths) mkdirSync(dirname(path), { recursive: true });
    for (const [path, text] of files) writeFileSync(path, text, { flag: "wx" });
  } catch (error) {
    throw new OrixError(
      `${folder}: The pack cannot be made here (${(error as Error).message}). Choose another folder.`,
    );
  }
  await writeEditorTypes(folder);
  return paths;
}
