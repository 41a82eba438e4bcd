// The command lines of interpreters cannot give a module its imports. So the drivers, a flash area and a recording
// of calls are put inside tiny.wasm, which then needs nothing, and has results to print.

import binaryen from "assemblyscript/binaryen";
import { TAG_BYTES } from "../host/world/abi.ts";
import type { Geometry } from "./device.ts";
import { type ExportName, FUNCTIONS, sizesOf } from "./module.ts";

const PAGE_BYTES = 65_536;

export interface ExportCall {
  name: ExportName;
  argument: number;
  /** Where its `bytes` go first. */
  address: number;
  bytes: Uint8Array;
}

function encodeCalls(calls: ExportCall[]): Buffer {
  const encode = ({ name, argument, address, bytes }: ExportCall): Uint8Array[] => [
    new Uint8Array(Uint32Array.of(FUNCTIONS.indexOf(name), argument, address, bytes.length).buffer),
    bytes,
  ];
  return Buffer.concat(calls.flatMap(encode));
}

function driversText(
  names: Map<string, string>,
  tag: number,
  flash: number,
  { pageBytes, writeBytes }: Geometry,
): string {
  return `
(func $copy (param $to i32) (param $from i32) (param $bytes i32)
  (loop $next (if (local.get $bytes) (then
    (local.set $bytes (i32.sub (local.get $bytes) (i32.const 1)))
    (i32.store8 (i32.add (local.get $to) (local.get $bytes)) (i32.load8_u (i32.add (local.get $from) (local.get $bytes))))
    (br $next)))))
(func ${names.get("read")} (param $at i32) (result i32) (i32.load offset=${flash} (local.get $at)))
(func ${names.get("write")} (param $at i32) (param $from i32)
  (call $copy (i32.add (local.get $at) (i32.const ${flash})) (local.get $from) (i32.const ${writeBytes})))
(func ${names.get("erase")} (param $at i32)
  (loop $next
    (i64.store offset=${flash} (local.get $at) (i64.const -1))
    (br_if $next (i32.and (local.tee $at (i32.add (local.get $at) (i32.const 8))) (i32.const ${pageBytes - 1})))))
(func ${names.get("send")} (param $from i32) (param $bytes i32)
  (call $copy (i32.const ${tag})
    (i32.sub (i32.add (local.get $from) (local.get $bytes)) (i32.const ${TAG_BYTES})) (i32.const ${TAG_BYTES})))`;
}

function replayText(names: Map<string, string>, start: number, end: number): string {
  const cases = FUNCTIONS.map(
    (name, number) => `(if (i32.eq (i32.load (global.get $next)) (i32.const ${number}))
      (then (drop (call ${names.get(name)} (i32.load offset=4 (global.get $next))))))`,
  );
  return `
(global $next (mut i32) (i32.const ${start}))
(func $replay
  (loop $call (if (i32.lt_u (global.get $next) (i32.const ${end})) (then
    (call $copy (i32.load offset=8 (global.get $next))
      (i32.add (global.get $next) (i32.const 16)) (i32.load offset=12 (global.get $next)))
    ${cases.join("\n")}
    (global.set $next (i32.add (i32.add (global.get $next) (i32.const 16)) (i32.load offset=12 (global.get $next))))
    (br $call)))))`;
}

/**
 * Exports `word0`, `word1` and so on, which give the tag of the last message and then the word at each of `places`.
 * The first to be called makes the calls.
 */
export function standalone(tiny: Uint8Array, geometry: Geometry, calls: ExportCall[], places: number[]): Uint8Array {
  const original = binaryen.readBinary(tiny);
  const names = new Map<string, string>();
  const note = (_line: string, name: string, inner: string): string => {
    names.set(name, inner);
    return "";
  };
  const script = encodeCalls(calls);
  const tag = sizesOf(tiny).memoryBytes;
  const flash = tag + TAG_BYTES;
  const start = flash + geometry.flashBytes;
  const own = original
    .emitText()
    .replace(/^ \((?:import "drivers"|export) "(\w+)" \(\w+ (\$[^ )]+).*\n/gm, note)
    .replace(/^( \(memory \S+) \d+/m, `$1 ${Math.ceil((start + script.length) / PAGE_BYTES)}`)
    .replace(/\)\s*$/, "");
  original.dispose();
  const addresses = [
    ...[tag, tag + 8].map((address) => `(i32.const ${address})`),
    ...places.map((place) => `(call ${names.get("locate")} (i32.const ${place}))`),
  ];
  const module = binaryen.parseText(`${own}
    ${driversText(names, tag, flash, geometry)}
    ${replayText(names, start, start + script.length)}
    (data (i32.const ${start}) "${script.toString("hex").replace(/../g, "\\$&")}")
    ${addresses.map((at, index) => `(func (export "word${index}") (result i64) (call $replay) (i64.load ${at}))`).join("\n")})`);
  const wasm = module.emitBinary();
  module.dispose();
  return wasm;
}
