// A real server, in this process, on a store that has been damaged as a disk would damage it.

import { once } from "node:events";
import * as fs from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { afterAll, expect, onTestFinished, test, vi } from "vitest";
import { backUp } from "../../../host/server/commands/backup.ts";
import { prepare } from "../../../host/server/config/prepare.ts";
import { replaceDamaged } from "../../../host/server/damage/replace.ts";
import { serve } from "../../../host/server/serve.ts";
import { readAlarms } from "../../../host/store/alarms.ts";
import { readTags, saveTag } from "../../../host/store/controls.ts";
import { withStore } from "../../../host/store/open.ts";
import { Database, openSqlite } from "../../../host/store/sqlite.ts";
import { systemClock } from "../../../host/sync/link.ts";
import { until } from "../../servers.ts";
import { audit, siteClock, startSite, uplinks, worldPlan } from "../../sites.ts";
import { fridgePack, scratchFolder } from "../../worlds.ts";

const root = scratchFolder();
vi.stubEnv("ORIX_HOME", join(root, "home"));
fs.writeFileSync(join(root, "fridge.bundle"), (await fridgePack()).bytes);

const heard = [];
const webhook = createServer(async (request, response) => {
  heard.push(await json(request));
  response.end();
});
await once(webhook.listen(0, "127.0.0.1"), "listening");
afterAll(() => webhook.close().closeAllConnections());
const told = (rule, kind, entity = "shop") =>
  heard.findLast((event) => event.rule === rule && event.kind === kind && event.entity === entity);

const config = {
  ...{ name: "shop", http: "127.0.0.1:0", broker: { listen: "127.0.0.1:0" } },
  webhooks: [{ url: `http://127.0.0.1:${webhook.address().port}/` }],
  worlds: { w: { pack: "fridge.bundle", set: { delay: "0s" }, sources: [{ topic: "s/{id}" }] } },
};
fs.writeFileSync(join(root, "orix.yaml"), JSON.stringify(config));
// A saved store grows older while the tests run, and that counts as downtime.
const isNoDowntime = ({ rule }) => rule !== "possible_loss";
const prepared = await prepare(join(root, "orix.yaml"));
Object.assign(prepared.config, { log: process.env.LOG ?? "silent" });
const data = prepared.config.data;
const path = join(data, "orix.sqlite");
/** Its minutes take 50 ms. */
const clock = { ...systemClock, after: (ms, call) => systemClock.after(ms === 60_000 ? 50 : ms, call) };

let packetId = 0;
function send({ context }, id, temperature) {
  const message = { topic: `s/${id}`, payload: Buffer.from(JSON.stringify({ temperature })), packetId: ++packetId };
  return new Promise((done) => {
    context.gateway.take({ ...message, qos: 1, retained: false, isDuplicate: false }, done);
    context.committer.add({});
  });
}

const READINGS = 400;
const healthy = join(root, "healthy");
{
  const server = await serve(prepared);
  await send(server, "old", 20);
  for (let i = 1; i < READINGS; i++) {
    void send(server, "cold", i / 100);
    server.context.gateway.liveWorlds[0].world[i % 100 ? "seal" : "reopen"]();
  }
  await until(() => told("too_warm", "raised", "old"));
  await server.stop();
  fs.cpSync(data, healthy, { recursive: true });
}
const healthyStore = new Database(join(healthy, "orix.sqlite"));
const pages = healthyStore.prepare("select name, pageno as page, pagetype as type, ncell as cells from dbstat").all();
healthyStore.close();
const pagesOf = (name, type = "leaf") => pages.filter((each) => each.name === name && each.type === type);

function zero(page, file = path) {
  fs.writeFileSync(file, fs.readFileSync(file).fill(0, (page - 1) * 4096, page * 4096));
}

function restore(from = healthy) {
  fs.rmSync(data, { recursive: true });
  fs.cpSync(from, data, { recursive: true });
  heard.length = 0;
}

async function started() {
  const server = await serve(prepared, clock);
  onTestFinished(server.stop);
  return server;
}

/** Gives the alarm's message, once it and a new excursion have both reached the webhook. */
async function goesOn(server) {
  const { message } = await until(() => told("store_damaged", "raised"));
  await until(() => server.context.gateway.isRunning && server.site.hasStarted);
  await send(server, "new", 20);
  await until(() => told("too_warm", "raised", "new"));
  expect(await server.store.query("pragma integrity_check")).toEqual([{ integrity_check: "ok" }]);
  return message;
}

async function readingsIn(store) {
  const counts = [];
  for (const { serial } of await store.logs("w")) counts.push((await audit(root, store, "w", serial)).readings);
  return counts;
}

const FIRST_PAGES = [...new Set(pages.map(({ name }) => name))].map((name) => pages.find((each) => each.name === name));
const CHOSEN = /^(sqlite_schema|outbox|counters|consumers|frames|bases|logs|facts|leaves|controls|append_logs)$/;

test.each(process.env.ALL_PAGES ? FIRST_PAGES : FIRST_PAGES.filter(({ name }) => CHOSEN.test(name)))(
  "with page $page of $name zeroed, the site raises alarms, says so, and keeps the file",
  async ({ name, page }) => {
    restore();
    zero(page);
    const server = await started();
    // What the server has no need to read, a command may.
    const table = /autoindex_(\w+)_\d/.exec(name)?.[1];
    const scan = table ? `select rowid from ${table} indexed by ${name}` : `select * from ${name}`;
    await withStore({ path }, (store) => store.query(scan)).catch(() => {});
    const [, kept] = /move (\S+), which has the old files/.exec(await goesOn(server));
    const keptPage = fs.readFileSync(join(kept, "orix.sqlite")).subarray((page - 1) * 4096, page * 4096);
    expect(keptPage.equals(Buffer.alloc(4096))).toBe(true);
    await server.context.gateway.seal();
    expect((await readingsIn(server.store)).at(-1)).toBeGreaterThan(0);
  },
);

test.each(["logs", "bases", "sqlite_autoindex_frames_1"])("a lost page of %s costs no reading", async (name) => {
  restore();
  zero(pages.find((each) => each.name === name).page);
  const server = await started();
  expect(await goesOn(server)).not.toContain("history of w");
  expect(await readingsIn(server.store)).toEqual([READINGS + 1]);
});

test("a page of old frames that is found lost while running costs only the rest of its segments", async () => {
  restore();
  const [, { page }] = pagesOf("frames");
  zero(page);
  const server = await started();
  await expect(server.store.frames({ device: "w", serial: 1 }, 0, READINGS)).rejects.toThrow("is damaged");
  expect(await goesOn(server)).toContain("history of w");
  const counts = await readingsIn(server.store);
  // The page spans the border of the first two segments. The last two have 199 readings, and one has just come.
  expect([counts.length, counts[0] > 50, counts[1]]).toEqual([2, true, 200]);
});

test.each([
  ["old", 1],
  ["the newest", -1],
])("a gateway that has lost %s frames goes on sending to the hub that has them", async (_, index) => {
  const [fridge, time] = [await fridgePack(), siteClock()];
  time.offsetMs = Date.now();
  const network = uplinks(time);
  const hub = await startSite(time, { name: "hub", network, bundles: [fridge] });
  async function forward(temperature) {
    const worlds = [worldPlan(fridge, { name: "w", set: { delay: "0s" } })];
    const gateway = await startSite(time, { network, worlds, upstream: {}, store: openSqlite(path) });
    gateway.take("s/new", { temperature });
    await time.pass(300_000);
    expect(gateway.site.forwarder.backlog.filter(({ frames }) => frames > 0)).toEqual([]);
    await gateway.stop();
    await gateway.store.close();
  }
  restore();
  await forward(4);
  const database = new Database(path);
  const leaves = database
    .prepare("select pageno from dbstat where name = 'frames' and pagetype = 'leaf'")
    .pluck()
    .all();
  database.close();
  zero(leaves.at(index));
  await replaceDamaged(prepared.config, true);
  await forward(20);
  expect(hub.eventsOf().filter(({ entity }) => entity === "new")).toMatchObject([{ rule: "too_warm", kind: "raised" }]);
  expect(hub.causes("fork")).toEqual([]);
});

test("with no room for a copy, the settings are salvaged and the history is left in the old file", async () => {
  restore();
  await withStore({ path }, (store) => store.commit([], [saveTag("kept", [{ log: "w", entity: "old" }], true)]));
  await replaceDamaged(prepared.config, false);
  const server = await started();
  expect(await goesOn(server)).toContain("without its history, for want of room");
  expect(await readTags(server.store)).toEqual([{ tag: "kept", log: "w", entity: "old" }]);
});

test("an alarm that is on comes back after the list of alarms is lost, and moving the old files clears the site's", async () => {
  restore();
  zero(pagesOf("alarms")[0].page);
  const server = await started();
  const [, kept] = /the list of alarms that are on.*move (\S+),/.exec(await goesOn(server));
  fs.rmSync(kept, { recursive: true });
  await until(() => told("store_damaged", "cleared"));
  expect((await readAlarms(server.store)).filter(isNoDowntime).map(({ entity, rule }) => `${entity} ${rule}`)).toEqual([
    "new too_warm",
    "old too_warm",
  ]);
});

test.each([
  ["empty", () => fs.truncateSync(path, 0)],
  ["missing", () => fs.rmSync(path)],
])("a store that is %s is refused by commands, and replaced by a server with an alarm", async (state, damage) => {
  restore();
  damage();
  await expect(backUp(join(root, "orix.yaml"), join(root, state))).rejects.toThrow("is missing or empty");
  expect(await goesOn(await started())).toContain(`was ${state}, so a new store has been started`);
});

test("a store that is deleted under a running server is noticed", async () => {
  restore();
  const server = await started();
  fs.rmSync(path);
  expect(await goesOn(server)).toContain("was missing");
});

test("a store that has lost its end is salvaged", async () => {
  restore();
  fs.truncateSync(path, fs.statSync(path).size - 10 * 4096);
  expect(await goesOn(await started())).toContain("has been salvaged");
});

test("after a crash the redo log's readings are kept, and damage to it is an alarm", async () => {
  restore();
  const crashed = join(root, "crashed");
  const first = await serve(prepared);
  await send(first, "cold", 1);
  await first.context.committer.flush();
  for (const temperature of [2, 3, 4, 5]) await send(first, "cold", temperature);
  fs.cpSync(data, crashed, { recursive: true });
  await first.stop();

  restore(crashed);
  const second = await serve(prepared);
  expect([await readingsIn(second.store), second.context.alarms.on.filter(isNoDowntime)]).toEqual([[READINGS + 5], []]);
  await second.stop();

  restore(crashed);
  const redo = fs.readFileSync(`${path}-redo`);
  const sequences = Array.from({ length: redo.length / 4096 }, (_, block) => redo.readDoubleLE(block * 4096 + 8));
  zero(sequences.indexOf(Math.max(...sequences) - 1) + 1, `${path}-redo`);
  expect(await goesOn(await started())).toContain("the latest readings");
});

test("a store that cannot be salvaged ends the start with the cause and the remedy, and stays as it is", async () => {
  restore();
  zero(pagesOf("facts")[0].page);
  const before = fs.readFileSync(path);
  fs.mkdirSync(`${path}.part`);
  await expect(serve(prepared)).rejects.toThrow(/is damaged, and cannot be salvaged: .* restore a backup/);
  expect(fs.readFileSync(path).equals(before)).toBe(true);
});

test("a salvage after the clock has stepped back leaves an earlier one's files alone, and tells of its own", async () => {
  restore();
  const earlier = join(data, "damaged-9999-01-01T000000.000Z");
  fs.mkdirSync(earlier);
  fs.writeFileSync(join(earlier, "orix.sqlite"), "earlier");
  fs.truncateSync(path, 0);
  expect(await goesOn(await started())).toContain("was empty");
  expect(fs.readFileSync(join(earlier, "orix.sqlite"), "utf8")).toBe("earlier");
});
