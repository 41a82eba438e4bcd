import { expect, test } from "vitest";
import { listed, siteClock, startSite, uplinks, worldPlan } from "../../../sites.ts";
import { fridgePack, MINUTE } from "../../../worlds.ts";

const fridge = await fridgePack();

async function start(options = {}, clock = siteClock()) {
  const gateway = await startSite(clock, { worlds: [worldPlan(fridge)], ...options });
  const own = () => gateway.eventsOf().filter(({ log }) => log === "site");
  return {
    ...gateway,
    clock,
    own,
    alarms: () => own().map(({ rule, kind }) => `${rule} ${kind}`),
    tell: (name, ...values) => gateway.bus.observers.forEach((observer) => void observer[name]?.(...values)),
    again: (more = {}) => start({ ...options, store: gateway.store, ...more }, clock),
  };
}

test("a lost broker is an alarm, but not for a hiccup; one that keeps coming back for a moment is lost", async () => {
  const { clock, disconnect, reconnect, alarms, own } = await start();
  async function outage(awayMs, backMs) {
    disconnect();
    await clock.pass(awayMs);
    reconnect(false);
    await clock.pass(backMs);
  }
  await outage(20_000, MINUTE);
  expect(alarms()).toEqual([]);
  await outage(40_000, MINUTE);
  expect(alarms()).toEqual(["broker_lost raised", "broker_lost cleared"]);
  expect(own()[0].message).toContain("ECONNREFUSED");
  for (let i = 0; i < 30; i++) await outage(1000, 1000);
  expect(alarms().slice(2)).toEqual(["broker_lost raised"]);
});

test("while a filter is refused the site is not healthy, and an alarm from before a restart is cleared", async () => {
  const first = await start();
  first.tell("onRefused", new Map([["s/+", "Not authorized (0x87)"]]));
  expect(first.site.problem).toContain('"s/+": Not authorized');
  await first.clock.pass(MINUTE);
  expect(first.alarms()).toEqual(["filter_refused raised"]);
  await first.stop();
  const second = await first.again();
  await first.clock.pass(MINUTE);
  expect([second.alarms(), second.site.problem]).toEqual([["filter_refused cleared"], undefined]);
});

test("a lost session is a possible loss; a first start and an ordinary restart are not", async () => {
  const first = await start({ isFresh: true });
  await first.stop();
  const second = await first.again({ isFresh: false });
  await first.clock.pass(MINUTE);
  await second.stop();
  expect([first.alarms(), second.alarms()]).toEqual([[], []]);
  const third = await first.again({ isFresh: true });
  await first.clock.pass(20 * MINUTE);
  expect(third.alarms()).toEqual(["possible_loss raised", "possible_loss cleared"]);
  expect(third.own()[0].message).toContain("persistence true");
});

test.each([
  [999, []],
  [1000, ["possible_loss raised"]],
  [1500, []],
])("a queue of %i messages gives %j", async (count, expected) => {
  const { clock, bus, take, alarms } = await start({ isMarkerHeld: true });
  for (let i = 0; i < count; i++) take("s/a", { temperature: 4 });
  bus.echo(bus.markers[0]);
  await clock.pass(1000);
  expect(alarms()).toEqual(expected);
});

test("a marker is sent again while the queue flows, and given up with advice once the broker is quiet", async () => {
  const { clock, bus, take, causes } = await start({ isMarkerHeld: true });
  for (let i = 0; i < 10; i++) {
    take("s/a", { temperature: 4 });
    await clock.pass(1000);
  }
  expect([bus.markers.length, causes("advice")]).toEqual([4, []]);
  await clock.pass(MINUTE);
  expect([bus.markers.length, causes("advice")]).toEqual([5, ["marker"]]);
});

test.each(["reason code", "markers"])("another server of the same name is told by its %s", async (sign) => {
  const { clock, bus, disconnect, reconnect, alarms } = await start();
  async function clash(times) {
    for (let i = 0; i < times; i++) {
      disconnect("closed", sign === "reason code");
      await clock.pass(1000);
      reconnect(false);
      if (sign === "markers") bus.echo(`{"run":"other","connection":${clock.nowMs}}`);
      await clock.pass(1000);
    }
    await clock.pass(MINUTE);
  }
  await clash(1);
  expect(alarms()).toEqual([]);
  await clash(5);
  expect(alarms()).toEqual(["name_in_use raised", "name_in_use cleared"]);
});

test("an upstream hub that does not answer is an alarm until it does", async () => {
  const clock = siteClock();
  const network = uplinks(clock);
  const { take, alarms, own } = await start({ network, upstream: {} }, clock);
  take("s/a", { temperature: 4 });
  await clock.pass(2 * MINUTE - 1);
  expect(alarms()).toEqual([]);
  await clock.pass(1);
  expect(own()).toMatchObject([{ rule: "upstream_lost", message: expect.stringContaining("does not acknowledge") }]);
  await startSite(clock, { name: "hub", network, bundles: [fridge] });
  await clock.pass(6 * MINUTE);
  expect(alarms()).toEqual(["upstream_lost raised", "upstream_lost cleared"]);
});

test("a broker that closes the connection at each marker is not sent one for ever", async () => {
  const { bus, disconnect, reconnect, causes } = await start();
  let sends = 0;
  bus.send = () => new Promise(() => sends++);
  for (let i = 0; i < 4; i++) {
    disconnect();
    reconnect(false);
  }
  expect([sends, causes("advice")]).toEqual([3, ["marker"]]);
});

test.each([
  [1, []],
  [10, ["possible_loss raised"]],
])("an embedded broker that was down for %i minutes gives %j", async (minutes, expected) => {
  const first = await start({ isEmbedded: true, isFresh: true });
  await first.stop();
  await first.clock.pass(minutes * MINUTE);
  const second = await first.again();
  await first.clock.pass(1000);
  expect(second.alarms()).toEqual(expected);
});

test.each([
  ["that is read", { temperature: 4 }],
  ["that never was", undefined],
])("a quick restart of an embedded broker is no loss, after quiet hours in a world %s", async (_, reading) => {
  const first = await start({ isEmbedded: true, isFresh: true });
  if (reading) first.take("s/a", reading);
  await first.clock.pass(200 * MINUTE);
  await first.stop();
  const second = await first.again();
  await first.clock.pass(1000);
  expect(second.alarms()).toEqual([]);
});

test.each([
  [100, { set: { delay: "20s" } }, ["possible_loss raised"]],
  [100, { entities: [listed("a", { set: { delay: "20s" } })] }, ["possible_loss raised"]],
  [15, { set: { delay: "20s" } }, []],
  [100, {}, []],
  [5, { set: { delay: "0" } }, []],
])("an embedded broker that was down for %i s, in a world with %j, gives %j", async (seconds, changes, expected) => {
  const first = await start({ isEmbedded: true, isFresh: true, worlds: [worldPlan(fridge, changes)] });
  first.take("s/a", { temperature: 4 });
  await first.clock.pass(1000);
  first.crash();
  await first.clock.pass(seconds * 1000);
  const second = await first.again();
  await first.clock.pass(1000);
  expect(second.alarms()).toEqual(expected);
});

test("the time that a dead uplink takes to show counts towards its two minutes", async () => {
  const clock = siteClock();
  const network = uplinks(clock);
  await startSite(clock, { name: "hub", network, bundles: [fridge] });
  const observers = [];
  const link = { ...network.join(), observe: (observer) => observers.push(observer) };
  const { alarms } = await start({ network, upstream: { link } }, clock);
  for (const { onConnected } of observers) onConnected?.();
  await clock.pass(10 * MINUTE);
  for (const { onLost } of observers) onLost?.("Keepalive timeout", false, 90_000);
  await clock.pass(29_999);
  expect(alarms()).toEqual([]);
  await clock.pass(1);
  expect(alarms()).toEqual(["upstream_lost raised"]);
});
