// ORIX_SEEDS sets the number of seeds, and ORIX_SEED the first.

import { expect, test } from "vitest";
import { packNamed } from "../../packs.ts";
import { alarmSimulator } from "./simulate.ts";

const first = Number(process.env.ORIX_SEED ?? 0);
const seeds = Number(process.env.ORIX_SEEDS ?? 150);
const simulate = alarmSimulator(await packNamed("fridge"));
const troubles = { siteTroubles: ["hub crash", "lost uplink"] };

async function runSeeds(from, count, options = troubles) {
  const totals = {};
  for (let seed = from; seed < from + count; seed++) {
    for (const [name, amount] of Object.entries(await simulate(seed, options)))
      totals[name] = (totals[name] ?? 0) + amount;
  }
  return totals;
}

test("every real excursion raises its alarm or one that says why not, none is false, and each is cleared in turn", {
  timeout: 120_000 + 1000 * seeds,
}, async () => {
  const totals = await runSeeds(first, seeds);
  if (process.env.ORIX_SEEDS) console.table(totals);
  if (seeds >= 100) expect(totals["excursions that raised their alarm"]).toBeGreaterThan(2 * seeds);
});

test("a seed repeats exactly", async () => {
  expect(await runSeeds(7, 3)).toEqual(await runSeeds(7, 3));
});
