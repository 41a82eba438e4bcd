import { expect, test } from "vitest";
import { siteClock, startSite, uplinks, worldPlan } from "../../sites.ts";
import { fridgePack, MINUTE } from "../../worlds.ts";

const fridge = await fridgePack();

test("a gateway whose clock steps back, or starts far behind, is not taken for silent", async () => {
  const clock = siteClock();
  const network = uplinks(clock);
  let errorMs = 0;
  const wrong = { ...clock, utcMs: () => clock.utcMs() + errorMs };
  const startGateway = (more) => startSite(wrong, { network, upstream: {}, worlds: [worldPlan(fridge)], ...more });
  const [hub, gateway] = [await startSite(clock, { network, bundles: [fridge] }), await startGateway()];
  await clock.pass(5 * MINUTE);
  errorMs = -120 * MINUTE;
  await clock.pass(10 * MINUTE);
  gateway.crash();
  errorMs = -1440 * MINUTE;
  await startGateway({ store: gateway.store });
  await clock.pass(10 * MINUTE);
  expect(hub.events().filter((event) => event.includes("overdue"))).toEqual([]);
});
