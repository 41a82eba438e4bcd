import { afterEach, expect, test, vi } from "vitest";
import { VirtualDevice } from "../../../firmware-sim/virtual.ts";
import { checkDeterminism, TRACE_CONFIG, traceOnDevice, traceOnFast } from "../../../host/authoring/determinism.ts";
import { Reader } from "../../../host/base/cbor-reader.ts";
import { builtInNames } from "../../../host/pack/root.ts";
import { readFrame } from "../../../host/world/frame.ts";
import { sourceOf } from "../../../host/world/state.ts";
import { packNamed } from "../../packs.ts";

afterEach(() => vi.unstubAllEnvs());

test.each(builtInNames())("%s gives identical frames and state in both builds", async (name) => {
  const bundle = await packNamed(name);
  for (const seed of [1, 2, 3]) {
    const trace = traceOnFast(bundle, seed);
    const { frames, digest } = await traceOnDevice(new VirtualDevice(bundle, TRACE_CONFIG), trace);
    expect(frames).toEqual(trace.frames);
    expect(digest).toBe(trace.digest);
  }
});

test("the trace raises and clears each of the fridge's alarms, and differs by seed", async () => {
  const bundle = await packNamed("fridge");
  const trace = traceOnFast(bundle, 1);
  const events = trace.frames.flatMap((bytes) => readFrame(new Reader(bytes)).events ?? []);
  const seen = events.map(({ kind, code }) => `${sourceOf(bundle.schema, { kind, code })?.name} ${kind}`);
  expect(seen).toEqual(
    expect.arrayContaining([
      "too_warm raised",
      "too_warm cleared",
      "no_data raised",
      "no_data cleared",
      "buzzer.override released",
    ]),
  );
  expect(traceOnFast(bundle, 2).digest).not.toBe(trace.digest);
});

test("an absent engine is listed as absent, and one that differs in a derived value fails the check", async () => {
  vi.stubEnv("PATH", "");
  const bundle = await packNamed("fridge");
  const { ok, engines, reasons } = await checkDeterminism(bundle);
  expect(ok).toBe(true);
  expect(Object.keys(engines).filter((name) => engines[name])).toEqual(["node-fast", "node-tiny"]);
  expect([engines.wasm3, reasons.wasm3]).toEqual([null, "absent: PATH has no wasm3"]);

  // The weight of the moving average, 429496730, as an i64.const. No frame holds the average.
  const tiny = Buffer.from(bundle.tiny);
  const weight = Buffer.of(0x42, 0x9a, 0xb3, 0xe6, 0xcc, 0x01);
  expect(tiny.includes(weight)).toBe(true);
  while (tiny.includes(weight)) tiny[tiny.indexOf(weight) + 2]++;
  expect(await checkDeterminism({ ...bundle, tiny })).toMatchObject({ ok: false });
});
