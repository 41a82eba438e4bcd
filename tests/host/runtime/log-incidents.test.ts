import { expect, test } from "vitest";
import { tagOf } from "../../../host/sync/message.ts";
import { topicOf } from "../../../host/sync/topics.ts";
import { secondWith } from "../../releases.ts";
import { KEY, siteClock, startSite, uplinks, worldPlan } from "../../sites.ts";
import { fridgePack, MINUTE, startWorld } from "../../worlds.ts";

const fridge = await fridgePack();

test("an alarm that a device dropped for lack of flash is not lost in silence", async () => {
  const clock = siteClock();
  const network = uplinks(clock);
  const hub = await startSite(clock, { network, bundles: [fridge] });
  const device = startWorld(fridge, { batch: 1, set: { delay: "0" } });
  device.read(0, { temperature: 4 });
  device.hasRoom = false;
  device.read(MINUTE, { temperature: 20 });
  device.read(2 * MINUTE, { temperature: 4 });
  device.hasRoom = true;
  device.world.reopen();
  const link = network.join();
  for (const { bytes, head } of device.frames)
    link.publish(topicOf("g", "up"), Buffer.concat([bytes, tagOf(KEY, head)]));
  await clock.pass(1000);
  expect(hub.eventsOf()).toMatchObject([
    { log: "g", rule: "log_gap", kind: "raised", message: expect.stringContaining("2 readings and 2 events") },
  ]);
});

test("a system that runs out of gas raises one alarm, which the hub does not repeat", async () => {
  const clock = siteClock();
  const network = uplinks(clock);
  const bundle = secondWith({ greedy: 10 });
  const hub = await startSite(clock, { network, name: "hub", bundles: [bundle] });
  const worlds = [worldPlan(bundle, { sources: [{ topic: "s/{id}", entity: "Fridge" }] })];
  const gateway = await startSite(clock, { network, upstream: {}, worlds });
  gateway.take("s/a", { temperature: 11 });
  await clock.pass(MINUTE);
  const alarms = ({ eventsOf }) => eventsOf().filter(({ rule }) => rule === "out_of_gas");
  expect([alarms(gateway), alarms(hub)]).toMatchObject([[{ log: "w" }], [{ log: "g/w", origin: "gateway" }]]);
});
