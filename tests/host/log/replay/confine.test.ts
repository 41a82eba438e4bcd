// Every size here is only declared, and refused: nothing large is ever allocated.

import { join } from "node:path";
import { decode } from "cbor-x";
import { afterEach, expect, test, vi } from "vitest";
import initWabt from "wabt";
import { Reader } from "../../../../host/base/cbor-reader.ts";
import { LogCursor } from "../../../../host/log/cursor.ts";
import { verify } from "../../../../host/log/node/verify.ts";
import { confine } from "../../../../host/log/replay/confine.ts";
import { encodeBundle } from "../../../../host/pack/bundle.ts";
import { encodeCbor } from "../../../../host/pack/cbor.ts";
import { readFrame } from "../../../../host/world/frame.ts";
import { Kernel } from "../../../../host/world/kernel.ts";
import { fridgePack, scratchFolder, startWorld, trusted, writeLog } from "../../../worlds.ts";

const [fridge, wabt] = await Promise.all([fridgePack(), initWabt()]);
const path = join(scratchFolder(), "log.orix");
const wasmOf = (text) =>
  wabt.parseWat("m.wat", `(module ${text})`, { multi_memory: true, threads: true }).toBinary({}).buffer;
const log = startWorld(fridge, { batch: 1 });
log.read(0, { temperature: 4 });
const [base, run] = log.frames.map(({ bytes }) => decode(Buffer.from(bytes)));
const check = (bundle, ...items) =>
  verify(
    writeLog(
      path,
      bundle,
      items.map((item) => ({ bytes: encodeCbor(item) })),
    ),
    trusted,
  );
afterEach(() => vi.unstubAllEnvs());

test("a module can grow its memory up to the limit, and no further", () => {
  const wasm = wasmOf('(memory 1 60000) (func (export "grow") (param i32) (result i32) (memory.grow (local.get 0)))');
  const { grow } = new WebAssembly.Instance(new WebAssembly.Module(confine(wasm, 4 * 65_536))).exports;
  expect([grow(4), grow(3), grow(1)]).toEqual([-1, 1, -1]);
});

test.each([
  ["a huge memory", "(memory 65536)", /over 1024 MiB of memory/],
  ["two memories", "(memory 1) (memory 1)", /no pack has/],
  ["a shared memory", "(memory 1 1 shared)", /no pack has/],
  ["a huge table", "(table 9000000 funcref)", /table is too large/],
  ["an import of the host's", '(import "wasi_snapshot_preview1" "fd_write" (func))', /does not run/],
])("a file whose wasm declares %s fails", async (_, text, reason) => {
  const bundle = encodeBundle({ ...fridge, fast: wasmOf(text) });
  expect((await check(bundle, base.with(3, bundle.digest))).reason).toMatch(reason);
});

test("a base record that claims a huge capacity is refused by the decoder, or else by the wasm's limit", async () => {
  vi.stubEnv("ORIX_MEMORY_MIB", "64");
  for (const capacity of [2 ** 24, 2 ** 19]) {
    expect(await check(fridge, base.with(4, base[4].with(3, capacity)))).toMatchObject({
      frame: 0,
      reason: expect.stringMatching(/over 64 MiB of memory/),
    });
  }
  expect(await check(fridge, base, run)).toMatchObject({ ok: true });
});

test("a frame that claims more cells than it could hold, or than there is room for, is refused", async () => {
  expect((await check(fridge, base, run.with(1, 2 ** 20))).reason).toMatch(/do not decode/);
  expect((await check(fridge, base, [1, 2 ** 24, Buffer.alloc(2 ** 14)])).reason).toMatch(/MiB of memory/);
});

test("frames cannot pile up ahead of the log", () => {
  const kernel = new Kernel(fridge);
  const cursor = new LogCursor({ kernelOf: () => kernel });
  const [first, second] = log.frames.map(({ bytes }) => readFrame(new Reader(bytes)));
  cursor.decode(first);
  cursor.replay();
  let offered = 0;
  function apply() {
    for (; offered < 1e6; offered++) kernel.takeFrame(0, 0, 0);
  }
  Object.assign(kernel, { exports: { ...kernel.exports, apply } });
  cursor.decode(second);
  expect(() => cursor.replay()).toThrow(/over 64 MiB of frames/);
  expect(offered).toBe(2 ** 18);
});
