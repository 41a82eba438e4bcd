import fc from "fast-check";
import { expect, test } from "vitest";
import { clockAfter, survivingEdits } from "../../../../host/plugins/settings/edits.ts";

const SITES = 4;
const site = fc.nat(SITES - 1);
/** An edit at a site whose clock says anything; or one site's edit, old or new, reaching another. */
const steps = fc.array(
  fc.oneof(fc.record({ at: site, utcMs: fc.nat(5) }), fc.record({ from: site, to: site, which: fc.nat() })),
  { maxLength: 60 },
);

/** Beside the clocks, it keeps for each edit the plain set of those that its maker had seen. */
function play(all) {
  const sites = Array.from({ length: SITES }, () => ({ edits: [], everHeld: [] }));
  const past = new Map();
  const made = [];
  for (const step of all) {
    const here = sites[step.at ?? step.to];
    let edit = sites[step.from]?.everHeld[step.which % sites[step.from].everHeld.length];
    if ("at" in step) {
      edit = { id: `e${made.length}`, depth: step.at, clock: clockAfter(here.edits, step.at, step.utcMs) };
      past.set(edit, new Set(here.edits.flatMap((seen) => [seen, ...past.get(seen)])));
      made.push(edit);
    }
    if (!edit) continue;
    here.everHeld.push(edit);
    here.edits = survivingEdits([...here.edits, edit]);
  }
  const unseen = made.filter((edit) => !made.some((other) => past.get(other).has(edit)));
  return { sites, made, expected: unseen.sort((a, b) => a.depth - b.depth) };
}

test("after any loss, repeats and order, all sites keep just the edits that no other saw, the nearest first", () => {
  let conflicts = 0;
  fc.assert(
    fc.property(steps, fc.infiniteStream(fc.nat()), (all, random) => {
      const { sites, made, expected } = play(all);
      conflicts += Number(expected.length > 1);
      for (const { edits } of sites) {
        const order = [...made, ...made].map((edit) => [random.next().value, edit]).sort((a, b) => a[0] - b[0]);
        expect(order.reduce((kept, [, edit]) => survivingEdits(kept.concat(edit)), edits)).toEqual(expected);
      }
    }),
    { seed: 1, numRuns: 1000 },
  );
  expect(conflicts).toBeGreaterThan(300);
});

test("two hubs on one store that make the same clock agree on a winner", () => {
  const [a, b] = ["a", "b"].map((id) => ({ id, depth: 2, clock: [0, 0, 5] }));
  expect([survivingEdits([a, b]), survivingEdits([b, a])]).toEqual([
    [a, b],
    [a, b],
  ]);
});
