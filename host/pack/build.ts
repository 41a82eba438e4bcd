import { readFileSync } from "node:fs";
import { join, posix } from "node:path";
import { type Compiled, compile } from "../axion/compile.ts";
import type { Schema } from "../axion/schema.ts";
import { fail, type SourcePosition } from "../axion/syntax/place.ts";
import type { SourceFile } from "../axion/syntax/tree.ts";
import { loadAssembler } from "./assembler.ts";
import { type Bundle, encodeBundle } from "./bundle.ts";
import { quicken, shrink } from "./optimise.ts";
import { packageRoot } from "./root.ts";

/** What each target of asconfig.json exports. */
const ENTRIES = { tiny: "assembly/device/exports.ts", fast: "assembly/kernel/exports.ts" };

const GENERATED_FOLDER = "assembly/pack/";
/** Among the categories of AssemblyScript's diagnostics; errors are above it. */
const WARNING = 2;

async function assemble(
  target: keyof typeof ENTRIES,
  { files, placeOf }: Compiled,
  flags: string[] = [],
): Promise<Uint8Array> {
  const { asc } = await loadAssembler();
  const mistakes: [SourcePosition, string][] = [];
  let wasm: Uint8Array | undefined;
  const args = [ENTRIES[target], "--target", target, "--outFile", "pack.wasm", ...flags];
  // Every path is relative and goes through here, so nothing of this machine reaches the module.
  const { error, stderr } = await asc.main(args, {
    readFile: (name) => {
      const path = posix.normalize(name.replaceAll("\\", "/"));
      if (path.startsWith(GENERATED_FOLDER)) return files[path.slice(GENERATED_FOLDER.length)] ?? null;
      try {
        return readFileSync(join(packageRoot, path), "utf8");
      } catch {
        return null;
      }
    },
    writeFile: (_name, contents) => {
      if (typeof contents !== "string") wasm = contents;
    },
    listFiles: () => [],
    reportDiagnostic: ({ category, range, message }) => {
      const at = range && placeOf(range.source.normalizedPath.slice(GENERATED_FOLDER.length), range.start);
      if (at && category >= WARNING) mistakes.push([at, message]);
    },
  });
  // What AssemblyScript only warns of, such as a variable that is used before it is set, is a mistake too.
  for (const [at, message] of mistakes) fail(at, `${message} Correct the system here; docs/systems.md has its types.`);
  if (error || !wasm)
    throw new Error(`The code generated for this pack does not compile, which is a fault in orix.\n${stderr}`);
  return wasm;
}

/** Systems are parsed by AssemblyScript, which must not be loaded in any other way first. */
async function compileSources(sources: SourceFile[]): Promise<Compiled> {
  if (sources.some(({ name }) => name.endsWith(".ts"))) await loadAssembler();
  return compile(sources);
}

/** Only AssemblyScript checks the types of systems, but it need not optimise them for that. */
export async function checkSources(sources: SourceFile[]): Promise<Schema> {
  const compiled = await compileSources(sources);
  if (compiled.schema.systems.length > 0) await assemble("fast", compiled, ["--optimizeLevel", "0"]);
  return compiled.schema;
}

export async function buildBundle(sources: SourceFile[]): Promise<Bundle> {
  const compiled = await compileSources(sources);
  const { binaryen } = await loadAssembler();
  return encodeBundle({
    schema: compiled.schema,
    sources: Object.fromEntries(sources.map(({ name, text }) => [name, text])),
    tiny: shrink(binaryen, await assemble("tiny", compiled)),
    fast: quicken(binaryen, await assemble("fast", compiled)),
  });
}
