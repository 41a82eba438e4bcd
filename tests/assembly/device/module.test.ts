// tiny.wasm must run on the smallest engines: WebAssembly 1.0, with no floats and a memory that never grows.

import { describe, expect, test } from "vitest";
import loadWabt from "wabt";
import { instantiate } from "../../../firmware-sim/module.ts";
import { builtInNames } from "../../../host/pack/root.ts";
import { packNamed } from "../../packs.ts";

const wabt = await loadWabt();
const LATER_FEATURES = [
  "mutable_globals",
  "sat_float_to_int",
  "sign_extension",
  "simd",
  "multi_value",
  "bulk_memory",
  "reference_types",
];
const VERSION_1 = Object.fromEntries(LATER_FEATURES.map((feature) => [feature, false]));

function faultsOf(wasm) {
  let text;
  try {
    const module = wabt.readWasm(Uint8Array.from(wasm), VERSION_1);
    module.validate(VERSION_1);
    text = module.toText({}).replace(/"(\\.|[^"\\])*"/g, "");
  } catch {
    return ["not 1.0"];
  }
  // wabt lets these pass even with the feature off.
  const variables = [...text.matchAll(/\(global \(;(\d+);\) \(mut /g)].map(([, index]) => index);
  if (variables.some((index) => text.includes(`(global ${index})`))) return ["not 1.0"];
  return [/\bf(32|64)\b|_f(32|64)/.test(text) && "floats", /memory\.grow/.test(text) && "growth"].filter(Boolean);
}

describe("the scan finds", () => {
  test.each([
    ["nothing in a plain module", '(data (i32.const 0) "f32.add") (func (result i32) i32.const 0x43)', []],
    ["a float instruction", "(func f64.const 1 drop)", ["floats"]],
    ["a float type", "(func (param f32))", ["floats"]],
    ["growth", "(func i32.const 1 memory.grow drop)", ["growth"]],
    ["sign extension", "(func i32.const 1 i32.extend8_s drop)", ["not 1.0"]],
    ["bulk memory", "(func i32.const 0 i32.const 0 i32.const 0 memory.fill)", ["not 1.0"]],
    ["several results", "(func (result i32 i32) i32.const 0 i32.const 0)", ["not 1.0"]],
    ["SIMD", "(func v128.const i64x2 0 0 drop)", ["not 1.0"]],
    ["an exported variable", '(global (export "g") (mut i32) (i32.const 0))', ["not 1.0"]],
  ])("%s", (_, body, faults) => {
    expect(faultsOf(wabt.parseWat("control.wat", `(module (memory 1) ${body})`).toBinary({}).buffer)).toEqual(faults);
  });
});

test.each(builtInNames())("%s is plain WebAssembly 1.0, within its budget, and needs four drivers", async (name) => {
  const { tiny } = await packNamed(name);
  expect(faultsOf(tiny)).toEqual([]);
  expect(tiny.length).toBeLessThanOrEqual((name === "fridge" ? 10 : 16) * 1024);
  // WAMR keeps the whole page unless the heap starts at or after the data's end, rounded up to 16.
  const { __data_end, __heap_base } = instantiate(tiny, { read: Number, write: Number, erase: Number, send: Number });
  expect(__heap_base.value - __data_end.value).toBeGreaterThanOrEqual(15);
  expect(__heap_base.value - __data_end.value).toBeLessThan(32);
  const imports = WebAssembly.Module.imports(new WebAssembly.Module(tiny)).map(
    ({ module, name }) => `${module}.${name}`,
  );
  expect(imports.sort()).toEqual(["drivers.erase", "drivers.read", "drivers.send", "drivers.write"]);
});
