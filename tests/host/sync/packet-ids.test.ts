import { expect, test } from "vitest";
import { gapCounter } from "../../../host/sync/packet-ids.ts";

const range = (first, last) => Array.from({ length: last - first + 1 }, (_, i) => first + i);

test.each([
  ["a full queue", [...range(1, 1000), 3001], 2000],
  ["a gap across the end of the ids", [...range(65_000, 65_530), 5], 9],
  ["ids that go round", [...range(65_500, 65_535), 1, 2], 0],
  ["a broker that takes the lowest free id", [...range(1, 200), ...range(1, 150), 201], 0],
  ["a broker that shares one counter among its clients", [5, 9, ...range(12, 100), 140], 0],
])("%s", (_, ids, dropped) => {
  const count = gapCounter();
  expect(ids.reduce((sum, id) => sum + count(id), 0)).toBe(dropped);
});
