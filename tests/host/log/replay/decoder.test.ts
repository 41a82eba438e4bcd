import { createHash } from "node:crypto";
import { decode } from "cbor-x";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Reader } from "../../../../host/base/cbor-reader.ts";
import { SegmentDecoder } from "../../../../host/log/replay/decoder.ts";
import { FIRST_FIELD_SYMBOL, Input } from "../../../../host/world/abi.ts";
import { Cells } from "../../../../host/world/cells.ts";
import { readFrame } from "../../../../host/world/frame.ts";
import { Kernel } from "../../../../host/world/kernel.ts";
import { defaultParameters, World } from "../../../../host/world/world.ts";
import { fridgePack, MINUTE, startWorld } from "../../../worlds.ts";

const fridge = await fridgePack();
const kernel = new Kernel(fridge);

const edges = [0n, -(2n ** 63n), 2n ** 63n - 1n, 2n ** 31n, 2n ** 32n, -(2n ** 32n), 2n ** 33n - 1n];
const word = fc.oneof(
  fc.constantFrom(...edges),
  fc.tuple(fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n), fc.bigInt(0n, 63n)).map(([bits, shift]) => bits >> shift),
);
const value = fc.tuple(fc.nat(1), fc.oneof(fc.constant(1), fc.nat(255)), word);
const input = fc.record({
  kind: fc.constantFrom(Input.reading, Input.reading, Input.reading, Input.advance, Input.boot),
  step: fc.oneof(fc.constant(60), fc.nat(2 ** 24)),
  entity: fc.nat(9),
  form: fc.constantFrom(0, 3),
  values: fc.array(value, { minLength: 1, maxLength: 2 }),
});

test("any inputs come out of their frames as they went in", () => {
  const sizes = fc.record({ capacity: fc.constantFrom(1, 10), frameBytes: fc.constantFrom(1, 96, 4096) });
  const property = fc.property(sizes, fc.array(input, { maxLength: 200, size: "max" }), (parameters, inputs) => {
    const given = new Cells();
    let seconds = 0;
    for (const { kind, step, entity, form, values } of inputs) {
      seconds += step;
      const timeForm = kind === Input.reading ? form : 0;
      given.begin(kind, entity % parameters.capacity, seconds * 10 ** (3 - timeForm), timeForm);
      if (kind === Input.reading)
        for (const [i, form, word] of values) given.addWide(FIRST_FIELD_SYMBOL + i, form, word);
    }
    given.begin(Input.seal, 0, seconds * 1000);
    const frames = [];
    const world = new World(kernel, { ...defaultParameters(fridge.schema), ...parameters }, (bytes) =>
      Boolean(frames.push(readFrame(new Reader(bytes.slice())))),
    );
    world.apply(given.view().slice());
    world.dispose();

    const decoded = new Cells();
    const decoder = new SegmentDecoder(fridge.schema.inputs, frames[0]);
    for (const frame of frames.slice(1)) decoder.decode(frame, decoded);
    expect([...decoded.view()]).toEqual([...given.view()]);
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});

test("frames are plain CBOR, chained as the format says", () => {
  const log = startWorld(fridge, { batch: 2 });
  for (let minute = 0; minute < 40; minute += 10) log.read(minute * MINUTE, { temperature: 9 });
  let head = Buffer.alloc(32);
  for (const frame of log.frames) {
    head = createHash("sha256").update("orixlog1").update(head).update(frame.bytes).digest();
    expect(Buffer.from(frame.head)).toEqual(head);
  }
  const [base, , warm] = log.frames.map(({ bytes }) => decode(Buffer.from(bytes)));
  expect(base.slice(0, 4)).toEqual([0, Buffer.alloc(32), 1, createHash("sha256").update(fridge.bytes).digest()]);
  const rule = fridge.schema.rules.findIndex(({ name }) => name === "too_warm");
  expect(warm).toEqual([2, 4, expect.any(Buffer), [0, rule, 1, 15 * MINUTE, 0, null]]);
});

test("a frame that claims more cells than its bytes hold is refused", () => {
  const log = startWorld(fridge, { batch: 2 });
  for (const minute of [0, 1]) log.read(minute * MINUTE, { temperature: 9 });
  const [base, run] = log.frames.map(({ bytes }) => readFrame(new Reader(bytes)));
  expect(() => new SegmentDecoder(2, base).decode({ ...run, cells: 100_000 }, new Cells())).toThrow(/do not decode/);
});
