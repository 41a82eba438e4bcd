import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { Database } from "../../../../host/store/sqlite.ts";
import { apiOf, signedIn } from "../../../api.ts";
import { commandIn } from "../../../orix.ts";
import { client, receiver, startServer, stopAll, until } from "../../../servers.ts";
import { scratchFolder } from "../../../worlds.ts";

const [hubFolder, gatewayFolder] = ["hub", "gateway"].map((name) => join(scratchFolder(), name));
afterAll(stopAll);

test("a webhook's 400 is an alarm at the gateway and the hub, can be acknowledged, and stays in their history", async () => {
  mkdirSync(hubFolder);
  const { credentials } = commandIn(hubFolder)(["device", "add", "shop", "--json"]).json();
  let isRefusing = true;
  const hook = await receiver((count) => (isRefusing && hook.requests[count - 1].body.rule === "too_warm" ? 400 : 204));
  const broker = { listen: "127.0.0.1:0" };
  const hub = await startServer(hubFolder, { name: "hub", broker, packs: ["cold-chain"] });
  const gateway = await startServer(gatewayFolder, {
    ...{ name: "shop", broker, upstream: { url: hub.broker, credentials }, webhooks: [hook.url] },
    worlds: { dairy: { pack: "cold-chain", set: { delay: "1ms" }, sources: [{ topic: "d/{id}" }] } },
  });
  const apis = await Promise.all([gateway, hub].map(({ signIn }) => signedIn(signIn)));
  await (await client(gateway.broker)).send("d/milk", { temperature: 9.5 });

  const own = async (api) => (await api.get("fleet")).alarms.find(({ origin }) => origin);
  const [here, there] = await Promise.all(apis.map((api) => until(() => own(api))));
  expect(here).toMatchObject({ world: "shop", rule: "delivery_refused", message: expect.stringContaining("400") });
  expect(there).toEqual({ ...here, origin: "gateway" });
  const healths = await Promise.all([gateway, hub].map(async ({ get }) => (await get("/healthz")).json()));
  expect(healths).toMatchObject([{ ok: false, alarms: ["delivery_refused"] }, { ok: true }]);
  expect((await gateway.status()).alarms.map(({ id }) => id)).toContain(here.id);
  for (const api of apis) {
    await api.post("acknowledgements", { world: "shop", entity: here.entity, rule: here.rule, text: "Seen" });
    expect((await own(api)).acknowledgement.text).toBe("Seen");
  }

  isRefusing = false;
  await until(async () => !(await own(apis[1])));
  const rules = hook.requests.map(({ body }) => `${body.rule} ${body.kind}`);
  expect(rules.slice(0, 2)).toEqual(["too_warm raised", "delivery_refused raised"]);
  expect(rules.filter((rule) => rule === "too_warm raised").length).toBeGreaterThan(1);
  const sql = "select world, rule, kind from events where serial = 0 order by frame";
  const rows = ["raised", "cleared"].map((kind) => ["shop", "delivery_refused", kind]);
  for (const api of apis) {
    expect(await api.get("events", { world: "shop" })).toMatchObject([{ kind: "raised" }, { kind: "cleared" }]);
    expect(await api.get("events", { world: "shop", to: here.raisedMs - 1 })).toEqual([]);
    expect((await api.post("query", { sql })).rows).toEqual(rows);
  }
  for (const [name, found] of Object.entries({ shop: 2, other: 0 })) {
    const { token } = await apis[1].post("tokens", { name, role: "viewer", worlds: [`${name}/*`] });
    expect((await apiOf(hub.http, token).get("search", { text: "refuses" })).rows.length).toBe(found);
  }
  expect((await apis[1].call("GET", "events", { world: "nowhere" })).status).toBe(404);
  await gateway.stop();
  expect(commandIn(gatewayFolder)(["query", "orix.yaml", sql, "--rebuild", "--json"]).json().rows).toEqual(rows);
});

test("the alarms on a zeroed page of the outbox still reach the webhook, and so do later ones", async () => {
  const folder = join(scratchFolder(), "damaged");
  let status = 503;
  const hook = await receiver(() => status);
  const worlds = { w: { pack: "cold-chain", set: { delay: "1ms" }, sources: [{ topic: "d/{id}" }] } };
  const first = await startServer(folder, {
    name: "s",
    broker: { listen: "127.0.0.1:0" },
    webhooks: [hook.url],
    worlds,
  });
  const names = Array.from({ length: 100 }, (_, i) => `e${i}`);
  const sensor = await client(first.broker);
  await Promise.all(names.map((name) => sensor.send(`d/${name}`, { temperature: 9.5 })));
  await until(async () => (await first.status()).alarms.length === names.length);
  await first.stop();
  const path = join(folder, "data/orix.sqlite");
  const database = new Database(path);
  const pages = "select pageno, pgsize from dbstat where name = 'outbox' and pagetype = 'leaf' order by path";
  const leaves = database.prepare(pages).all();
  database.close();
  const file = readFileSync(path);
  const bytesOf = ({ pageno, pgsize }) => file.subarray((pageno - 1) * pgsize, pageno * pgsize);
  bytesOf(leaves.findLast((page) => bytesOf(page).includes("too_warm"))).fill(0);
  writeFileSync(path, file);

  status = 204;
  hook.requests.length = 0;
  const second = await startServer(folder);
  const raised = (rule) =>
    new Set(hook.requests.filter(({ body }) => body.rule === rule).map(({ body }) => body.entity));
  await until(() => raised("too_warm").size === names.length && raised("store_damaged").size > 0);
  const { url } = JSON.parse(readFileSync(join(folder, "data/server.json"), "utf8"));
  expect((await (await fetch(`${url}/healthz`)).json()).alarms).toEqual(["store_damaged"]);
  await (await client(second.lines.map((line) => JSON.parse(line)).findLast(({ broker }) => broker).broker)).send(
    "d/late",
    { temperature: 9.5 },
  );
  await until(() => raised("too_warm").has("late"));
});
