import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { realOf } from "../../../../host/history/projections/tables/rows.ts";
import { scratchFolder } from "../../../worlds.ts";
import { testTables } from "./tables-behaviour.ts";

const folder = scratchFolder();

testTables(() => {
  const data = mkdtempSync(join(folder, "data-"));
  return { data, location: { path: join(data, "orix.sqlite") } };
});

test("a decimal of up to nine places comes back as the double that its text gives", () => {
  const billionths = fc.oneof(fc.bigInt(-(10n ** 12n), 10n ** 12n), fc.bigInt(-2n * 10n ** 18n, 2n * 10n ** 18n));
  const property = fc.property(billionths, (value) => {
    const size = (((value < 0n ? -value : value) << 33n) / 10n ** 9n + 1n) >> 1n;
    const [low, high] = new Int32Array(BigInt64Array.of(value < 0n ? -size : size).buffer);
    expect(realOf(low, high)).toBe(Number(`${value}e-9`));
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
});
