import { expect, test } from "vitest";
import { listed, siteClock, startSite, worldPlan } from "../../../sites.ts";
import { fridgePack, HOUR, MINUTE } from "../../../worlds.ts";

const fridge = await fridgePack();

async function start(changes = {}) {
  const clock = siteClock();
  const gateway = await startSite(clock, { worlds: [worldPlan(fridge, { set: { delay: "0" }, ...changes })] });
  async function eachMinute(minutes, send) {
    for (let minute = 0; minute < minutes; minute++) {
      send(minute);
      await clock.pass(MINUTE);
    }
  }
  const events = (pattern) => gateway.events().filter((event) => pattern.test(event));
  return { ...gateway, clock, eachMinute, events };
}

test("a flood of junk ids makes 10,000 entities and an alarm, and a real new sensor still gets in", async () => {
  const { take, clock, events, site, stop } = await start({ entitiesMax: undefined });
  for (let id = 0; id < 30_000; id++) {
    // A radio sends each message several times.
    for (let copy = 0; copy < 2; copy++) take(`s/junk-${id}`, { temperature: 4 });
    if (id % 1000 === 0) await clock.pass();
  }
  take("s/real", { temperature: 20 });
  await clock.pass(MINUTE);
  take("s/real", { temperature: 20 });
  await clock.pass(1000);
  expect(events(/./)).toEqual(["0 w world_full raised", "1 real too_warm raised"]);
  expect(site.context.gateway.liveWorld("w").recorder.roster.known.size).toBe(10_001);
  await stop();
});

test("a world at its limit raises an alarm, which clears an hour after the last refusal", async () => {
  const { take, clock, eachMinute, events } = await start({ entitiesMax: 1 });
  take("s/a", { temperature: 4 });
  await eachMinute(11, () => take("s/b", { temperature: 4 }));
  await clock.pass(2 * HOUR);
  expect(events(/world_full|refused/)).toEqual(["0 w world_full raised", "70 w world_full cleared"]);
});

test.each([
  ["unreadable payloads", "{temperature: 4"],
  ["a faulty probe beside a working door", { temperature: -127, open: false }],
  ["keys that match no field, in a world with no sensor", { tmp36: 4 }],
])("%s raise an alarm once they go on, and good messages clear it", async (_, payload) => {
  const { take, eachMinute, events } = await start();
  await eachMinute(10, () => take("s/a", payload));
  await eachMinute(10, () => take("s/a", { temperature: 4 }));
  expect(events(/refused/)).toEqual(["5 s/a messages_refused raised", "15 s/a messages_refused cleared"]);
});

test.each([
  ["no key that matches", { tmp: 12 }, "no-field"],
  ["no value", { temperature: null }, "no-value"],
])("a sensor that only ever sends %s raises an alarm, beside one that works", async (_, payload, cause) => {
  const { take, eachMinute, events, causes } = await start();
  await eachMinute(10, () => {
    take("s/a", { temperature: 4 });
    take("s/b", payload);
  });
  expect([events(/./), causes("refusal")[0]]).toEqual([["5 s/b messages_refused raised"], cause]);
});

test("a rare glitch, a side topic, a preset's lamp and a retired sensor raise none", async () => {
  const sources = [{ topic: "s/{id...}" }, { topic: "status/{id}" }, { preset: "zigbee2mqtt" }];
  const { take, eachMinute, events } = await start({ sources, entities: [listed("old", { isRetired: true })] });
  await eachMinute(120, (minute) => {
    take("s/a", { temperature: minute % 10 === 9 ? 85 : 4 });
    for (const topic of ["s/a/status", "status/a", "s/old", "zigbee2mqtt/lamp"]) take(topic, { brightness: 3 });
    take("zigbee2mqtt/plug", { temperature: null });
  });
  expect(events(/./)).toEqual([]);
});

test("a sensor that another world watches raises none", async () => {
  const clock = siteClock();
  const sources = [{ topic: "s/{id}", map: { temperature: "probe" } }];
  const worlds = [worldPlan(fridge), worldPlan(fridge, { name: "other", sources })];
  const { take, events } = await startSite(clock, { worlds });
  for (let minute = 0; minute < 10; minute++) {
    take("s/a", { temperature: 4 });
    take("s/b", { probe: 4 });
    await clock.pass(MINUTE);
  }
  expect(events()).toEqual([]);
});

test("many refused topics share one alarm past the tenth", async () => {
  const { take, eachMinute, events } = await start();
  await eachMinute(10, () => {
    for (let id = 0; id < 50; id++) take(`s/${id}`, "{");
  });
  expect(events(/refused/).map((event) => event.split(" ")[1])).toEqual(
    [..."0123456789"].map((id) => `s/${id}`).concat("w"),
  );
});
