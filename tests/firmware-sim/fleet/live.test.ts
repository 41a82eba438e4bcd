import mqtt from "mqtt";
import { afterAll, expect, test } from "vitest";
import { runLive } from "../../../firmware-sim/fleet/live.ts";
import { Hub } from "../../../host/runtime/hub/hub.ts";
import { openSqlite } from "../../../host/store/sqlite.ts";
import { startBroker } from "../../../host/sync/embedded.ts";
import { systemClock } from "../../../host/sync/link.ts";
import { connectMqtt } from "../../../host/sync/mqtt.ts";
import { packNamed } from "../../packs.ts";
import { until } from "../../servers.ts";
import { fleet, optionsOf, plain } from "./fleets.ts";

const broker = await startBroker();
afterAll(() => broker.close());

test("Orix devices bring a hub every reading, at the pace, with the digest of a run in virtual time", async () => {
  const scenario = "faults: [{ fault: heat, at: 1h, for: 1h }, { fault: storm, at: 1h, for: 1h }]";
  const [key, link, store, notices] = [Buffer.alloc(32, 1), connectMqtt(broker.url), openSqlite(":memory:"), []];
  const parts = {
    clock: systemClock,
    bundles: [await packNamed("fridge")],
    onNotice: (notice) => notices.push(notice),
  };
  const hub = new Hub({ ...parts, store, link, keyOf: async () => key });
  await hub.start();
  await hub.ready;
  const live = { broker: broker.url, pace: 21_600, keysOf: async (names) => names.map(() => key) };
  const result = await runLive(plain, optionsOf(scenario, live));
  await hub.stop();
  await link.close();
  const stored = await Promise.all((await store.logs()).map((log) => store.readings(log)));
  expect([stored, notices, result.live.unacknowledged]).toEqual([Array(10).fill(360), [], 0]);
  expect(result.live.dropped).toBeGreaterThan(0);
  expect(result.live.pace).toBeLessThanOrEqual(21_600);
  expect(result.digest).toBe((await fleet(scenario)).digest);
});

test("plain sensors publish JSON, and lose what a partition swallows", async () => {
  const client = await mqtt.connectAsync(broker.url);
  const heard = [];
  client.on("message", (topic, payload) => heard.push(`${topic} ${payload}`));
  await client.subscribeAsync("shop/#");
  const scenario = "faults: [{ fault: heat, at: 1m }, { fault: partition, devices: 1, for: 1h }]";
  const live = {
    broker: broker.url,
    pace: 6000,
    as: "json",
    topic: "shop/{id}/state",
    prefix: "a/#",
    devices: 2,
    for: "3m",
  };
  const result = await runLive(plain, optionsOf(scenario, live));
  await until(() => heard.length >= 3);
  await client.endAsync();
  expect(heard).toEqual([4, 12, 12].map((value) => `shop/a%2F%23-0/state {"temperature":${value}}`));
  expect(result.live).toMatchObject({ messages: 3, dropped: 3, unacknowledged: 0 });
});

test("a live run needs the address of a broker", async () => {
  await expect(runLive(plain, optionsOf(undefined, { broker: "" }))).rejects.toThrow(/Give the broker as mqtt:/);
});
