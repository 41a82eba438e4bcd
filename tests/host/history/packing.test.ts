import fc from "fast-check";
import { expect, test } from "vitest";
import { pack, unpack } from "../../../host/history/summaries/packing.ts";

test("any numbers come back exactly", () => {
  const decimals = fc.tuple(fc.integer(), fc.nat(9)).map(([mantissa, places]) => mantissa / 10 ** places);
  const doubles = fc.double({ noDefaultInfinity: true }).map((number) => number + 0);
  const lists = [decimals, fc.integer({ min: -200, max: 200 }), fc.maxSafeInteger(), doubles].map((each) =>
    fc.array(each),
  );
  const returns = (numbers) => void expect(unpack(pack(numbers))).toEqual(numbers);
  fc.assert(fc.property(fc.oneof(...lists), returns), { seed: 1, numRuns: 2000 });
});

test("regular times and slow readings become small whole numbers", () => {
  expect(pack([1.7e12, 1.7e12 + 60_000, 1.7e12 + 180_000])).toEqual([1.7e12, 60_000, 1, 0, 1, 2]);
  expect(pack([7.1, 7.15, 6.9])).toEqual([710, 5, 100, 0, 1, -5]);
});
