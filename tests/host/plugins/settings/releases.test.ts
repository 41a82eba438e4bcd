import { expect, test } from "vitest";
import { changeRollout, rolloutStatus, startRollout } from "../../../../host/plugins/rollouts/operations.ts";
import { first, release, second, signers, withRollouts } from "../../../releases.ts";
import { audit, listed, siteClock, uplinks, worldPlan } from "../../../sites.ts";
import { MINUTE, scratchFolder } from "../../../worlds.ts";
import { startControlled } from "./rig.ts";

test("edits outlast a roll-out and its roll-back, and one that makes a release trap ends only the release", async () => {
  const clock = siteClock();
  const network = uplinks(clock);
  const hub = await startControlled(clock, "hana", { network, bundles: [first], pluginsOf: withRollouts });
  const worlds = [
    worldPlan(first, { entities: [listed("a"), listed("b")], sources: [{ topic: "s/{id}", entity: "Fridge" }] }),
  ];
  const gateway = await startControlled(clock, "sam", { network, upstream: {}, signers, worlds });
  const admin = () => ({ store: hub.store, who: "hana", utcMs: clock.utcMs() });
  async function after(change) {
    await change;
    await clock.pass(2 * MINUTE);
    const shadows = [await hub.shadow("g/w", "a"), await hub.shadow("g/w", "b")];
    return shadows.map(({ settings }) => settings.find(({ name }) => name === "Limits.high").reported);
  }
  const rollOut = (number) => startRollout(admin(), release(second, number), { trialMs: MINUTE, silenceMs: 30_000 });
  await clock.pass(1000);
  gateway.take("s/a", { temperature: 4 });

  // The first pack's default is 8 and the second's 7, so only the edit keeps "a" at 8.
  expect(await after(hub.set("g/w", "a", { high: 8 }))).toEqual(["8", "8"]);
  expect(await after(rollOut(1))).toEqual(["8", "7"]);
  expect(await after(hub.set("g/w", "b", { high: 3 }))).toEqual(["8", "3"]);
  expect(await after(changeRollout(admin(), "rollback"))).toEqual(["8", "3"]);

  await after(rollOut(2));
  expect(await after(hub.set("g/w", "a", { fatal: 0, high: 6 }))).toEqual(["6", "3"]);
  expect((await rolloutStatus(hub.store)).stages).toEqual({ trapped: 1 });
  expect(gateway.causes("failure")).toEqual(["release-trapped"]);
  expect((await audit(scratchFolder(), hub.store, "g/w")).ok).toBe(true);
});
