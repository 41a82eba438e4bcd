import fc from "fast-check";
import { expect, test } from "vitest";
import type { Pass } from "../../../host/readings/pass.ts";
import { createReport } from "../../../host/readings/report.ts";
import { sortByTime } from "../../../host/readings/sort.ts";
import { createBatch } from "../../../host/world/batch.ts";
import { input, read, rowsOf } from "./fixtures.ts";

const byTime = (a: string, b: string) => Date.parse(a.split(" ")[0]) - Date.parse(b.split(" ")[0]);

test("runs merged from disk equal a stable sort, wide values too", () => {
  const property = fc.property(
    fc.array(fc.nat(9), { maxLength: 200, size: "max" }),
    fc.integer({ min: 9, max: 90 }),
    (times, runValues) => {
      const batch = createBatch([input("a"), input("b")], ["x", "y", "z"], times.length);
      for (const time of times) {
        const row = batch.rows++;
        batch.times[row] = time * 1000;
        batch.entities[row] = row % 3;
        batch.mantissas.set([row, row % 5 ? -row : Number.NaN], 2 * row);
        batch.places.set([1, 0], 2 * row);
        if (row % 5 === 0) batch.wide.set(2 * row + 1, 2n ** 60n + BigInt(row));
      }
      function* pass(): Pass {
        yield batch;
        return createReport("f", "line");
      }
      const sorted = [];
      for (const each of sortByTime(pass(), runValues)) sorted.push(...rowsOf(each));
      expect(sorted).toEqual(rowsOf(batch).sort(byTime));
    },
  );
  fc.assert(property, { seed: 4, numRuns: 60 });
});

test("an ordered file is fed once, and one that turns out not to be is fed again", async () => {
  const lines = Array.from({ length: 10_000 }, (_, at) => `${1_700_000_000 + (at >> 1)},${at}`);
  const ordered = await read(["time,temp", ...lines].join("\n"));
  expect([ordered.restarts, ordered.report.sorted, ordered.rows.length]).toEqual([0, false, 10_000]);
  const late = await read(["time,temp", ...lines.slice(2), ...lines.slice(0, 2)].join("\n"));
  expect([late.restarts, late.report.sorted, late.report.rows]).toEqual([1, true, 10_000]);
  expect(late.rows).toEqual(ordered.rows);
});
