// The list of alarms, where no event keeps it true.

import { expect, test } from "vitest";
import { readAlarms } from "../../../../host/store/alarms.ts";
import { write } from "../../../../host/store/driver.ts";
import { listed, siteClock, startSite, uplinks, worldPlan } from "../../../sites.ts";
import { fridgePack, MINUTE } from "../../../worlds.ts";

const fridge = await fridgePack();
const planWith = (entities = []) => worldPlan(fridge, { set: { delay: "0" }, entities });
const on = async ({ store }) =>
  (await readAlarms(store)).filter(({ origin }) => !origin).map(({ entity, rule }) => `${entity} ${rule}`);

/** A gateway whose fridge `a` is too warm, and its hub. */
async function pair() {
  const clock = siteClock();
  const network = uplinks(clock);
  const startHub = (more = {}) => startSite(clock, { network, name: "hub", bundles: [fridge], ...more });
  const startGateway = (more = {}) => startSite(clock, { network, upstream: {}, worlds: [planWith()], ...more });
  const [hub, gateway] = [await startHub(), await startGateway()];
  gateway.take("s/a", { temperature: 20 });
  await clock.pass(MINUTE);
  expect([await on(gateway), await on(hub)]).toEqual([["a too_warm"], ["a too_warm"]]);
  return { clock, hub, gateway, startHub, startGateway };
}

test("a hub that has lost a sender's alarm has it again with the sender's next frame", async () => {
  const { clock, hub, gateway, startHub } = await pair();
  await hub.stop();
  await hub.store.commit([], [write("delete from alarms")]);
  const again = await startHub({ store: hub.store });
  gateway.take("s/a", { temperature: 21 });
  await clock.pass(MINUTE);
  expect(await on(again)).toEqual(["a too_warm"]);
});

test("a gateway that has lost an alarm of its own has it again when it starts", async () => {
  const { gateway, startGateway } = await pair();
  await gateway.stop();
  await gateway.store.commit([], [write("delete from alarms")]);
  expect(await on(await startGateway({ store: gateway.store }))).toEqual(["a too_warm"]);
});

test("a retired entity's alarm is cleared at the gateway and at the hub, under one id", async () => {
  const { clock, hub, gateway, startGateway } = await pair();
  await gateway.stop();
  const again = await startGateway({ store: gateway.store, worlds: [planWith([listed("a", { isRetired: true })])] });
  await clock.pass(MINUTE);
  expect([await on(again), await on(hub)]).toEqual([[], []]);
  const idsOf = ({ eventsOf }) =>
    eventsOf().flatMap(({ id, rule, kind }) => (`${rule} ${kind}` === "too_warm cleared" ? id : []));
  expect(idsOf(hub)).toEqual([idsOf(again)[0]]);
});
