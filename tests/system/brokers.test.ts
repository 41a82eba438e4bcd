// `orix serve` beside Mosquitto, under that broker's own limits.

import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test } from "vitest";
import { commandIn } from "../orix.ts";
import { client, freePort, startMosquitto, startServer, stopAll, until } from "../servers.ts";
import { fridgePack, scratchFolder } from "../worlds.ts";

const root = scratchFolder();
const pack = join(root, "fridge.bundle");
writeFileSync(pack, (await fridgePack()).bytes);
afterEach(stopAll);

let folders = 0;

function newFolder() {
  const folder = join(root, `${folders++}`);
  mkdirSync(folder);
  return folder;
}

const mosquitto = async (...lines) => (await startMosquitto(newFolder(), await freePort(), lines)).url;
const configOf = (url, world = {}, more = {}) => ({
  name: "g",
  broker: { url },
  worlds: { w: { pack, sources: [{ topic: "s/{id}" }], ...world } },
  ...more,
});

async function serve(config, folder = newFolder()) {
  const server = await startServer(folder, config);
  await server.healthy();
  const count = async (name) => Number(new RegExp(`^${name}\\S* (\\d+)`, "m").exec(await metrics())?.[1]);
  const metrics = async () => (await server.get("/metrics")).text();
  return { ...server, folder, count };
}

async function sendMany(url, count, topicOf) {
  const sensor = await client(url);
  for (let first = 0; first < count; first += 20) {
    const some = Array.from({ length: Math.min(20, count - first) }, (_, i) => first + i);
    await Promise.all(some.map((i) => sensor.send(topicOf(i), { temperature: (i % 397) / 100 })));
  }
}

test.each([
  ["its defaults", [], 3000, 1000, /dropped at least 2000 messages.*max_queued_messages/],
  ["its defaults", [], 1000, 1000, undefined],
  ["a long queue", ["max_queued_messages 100000"], 3000, 3000, undefined],
])("Mosquitto with %s %j is sent %i messages while the gateway is stopped", async (_, lines, sent, kept, message) => {
  const url = await mosquitto(...lines);
  const first = await serve(configOf(url));
  await first.stop();
  await sendMany(url, sent, () => "s/a");
  const watcher = await client(url, { listen: "orix/g/marker" });
  const second = await serve(undefined, first.folder);
  await until(() => watcher.heard.length >= 2);
  // It is behind the marker in the broker's queue.
  await watcher.send("s/b", { temperature: 4 });
  await until(async () => (await second.count("orix_readings_total")) === kept + 1);
  const alarms = (await second.status()).alarms.filter(({ rule }) => rule === "possible_loss");
  expect(await second.notice("possible_loss")).toEqual(message && expect.anything());
  if (message) expect(JSON.stringify(await second.notice("possible_loss"))).toMatch(message);
  else expect(alarms).toEqual([]);
});

test("overlapping filters take each message once, and nothing else on the broker", async () => {
  const url = await mosquitto();
  const server = await serve(configOf(url, { sources: [{ preset: "zigbee2mqtt" }, { preset: "shelly" }] }));
  const sensor = await client(url);
  await sensor.send("other/program/topic", "1");
  for (let i = 0; i < 3; i++) await sensor.send("zigbee2mqtt/status/temperature:0", { temperature: 4 });
  await sensor.send("zigbee2mqtt/last", { temperature: 4 });
  await until(async () => (await server.status()).worlds[0].entities >= 2);
  expect(await server.count("orix_messages_total")).toBe(4);
});

test("two gateways of one name are both told", async () => {
  const url = await mosquitto();
  const servers = [await serve(configOf(url)), await startServer(newFolder(), configOf(url))];
  for (const server of servers) {
    expect(JSON.stringify(await until(() => server.notice("name_in_use")))).toContain("Another server named");
  }
});

test("an access list that denies the marker costs no reading, and the log names the topic", async () => {
  const acl = join(root, "acl");
  writeFileSync(acl, "topic readwrite s/#\ntopic write orix/#\n");
  const url = await mosquitto(`acl_file ${acl}`, "user root");
  const server = await serve(configOf(url));
  await sendMany(url, 1, () => "s/a");
  expect(await until(() => server.notice("marker"))).toMatchObject({ subject: "orix/g/marker" });
  expect(await server.count("orix_readings_total")).toBe(1);
});

test.each(["max_packet_size 131072", "message_size_limit 131072"])(
  "a snapshot of 4,000 entities reaches the hub through %s",
  async (limit) => {
    const [url, local] = [await mosquitto(limit), await mosquitto("max_queued_messages 100000")];
    const hubFolder = newFolder();
    const { credentials } = commandIn(hubFolder)(["device", "add", "g", "--json"]).json();
    const hub = await serve({ name: "hub", broker: { url }, packs: [pack] }, hubFolder);
    const first = await serve(configOf(local, { limit: 5000 }));
    await sendMany(local, 4000, (i) => `s/fridge-${i}`);
    await until(async () => (await first.count("orix_readings_total")) === 4000);
    await first.stop();
    const watcher = await client(url, { listen: "orix/1/+/+/up" });
    // A changed setting makes a snapshot, and the hub starts from that.
    const more = { upstream: { url, credentials, join: "snapshot" } };
    const second = await serve(configOf(local, { limit: 5000, set: { delay: "1m" } }, more), first.folder);
    await until(async () => (await second.status()).unacknowledged[0].frames === 0, "the hub", 60_000);
    expect(watcher.heard.reduce((sum, { text }) => sum + text.length, 0)).toBeGreaterThan(131_072);
    expect(await hub.notice("joined")).toMatchObject({ subject: "g/w" });
  },
  120_000,
);

test("the SenML bridge makes packs that fit the broker", async () => {
  const url = await mosquitto("max_packet_size 2000", "max_queued_messages 100000");
  const watcher = await client(url, { listen: "orix/g/senml" });
  await serve(configOf(url, { report: { quiet: "1s" } }, { bridges: { senml: {} } }));
  await sendMany(url, 200, (i) => `s/${i}`);
  const records = () => watcher.heard.flatMap(({ text }) => JSON.parse(text)).filter(({ n }) => /temperature/.test(n));
  await until(() => records().length >= 200);
  expect(records().length).toBe(200);
});
