// A world that has lost its state must not say that a warm fridge is fine.

import { expect, test } from "vitest";
import { BACKUP_FACT } from "../../../../host/runtime/storage/metadata.ts";
import { readAlarms } from "../../../../host/store/alarms.ts";
import { write } from "../../../../host/store/driver.ts";
import { saveFact } from "../../../../host/store/facts.ts";
import { openSqlite } from "../../../../host/store/sqlite.ts";
import { listed, siteClock, startSite, uplinks, worldPlan } from "../../../sites.ts";
import { fridgePack, HOUR, MINUTE } from "../../../worlds.ts";

const fridge = await fridgePack();

function webhook() {
  const items = [];
  const consumer = { name: "webhook", wants: ["event"], batch: 9, deliver: async (more) => void items.push(...more) };
  const news = () =>
    items
      .splice(0)
      .filter(({ origin }) => !origin)
      .map(({ entity, rule, kind }) => `${entity} ${rule} ${kind}`)
      .sort();
  return { consumers: [consumer], news };
}

/** Three fridges are too warm, and `cold` is not. The gateway then stops, and loses its state. */
async function afterLoss(damage, hasRetained = true) {
  const clock = siteClock();
  const network = uplinks(clock);
  const retained = new Map();
  const [atGateway, atHub] = [webhook(), webhook()];
  const sites = {};
  const startHub = async (store) => {
    sites.hub = await startSite(clock, { network, name: "hub", bundles: [fridge], consumers: atHub.consumers, store });
  };
  const startGateway = async (store, entities = []) => {
    const worlds = [worldPlan(fridge, { entities })];
    const { consumers } = atGateway;
    sites.gateway = await startSite(clock, { network, upstream: {}, worlds, retained, consumers, store });
  };
  async function read(minutes, temperatures) {
    for (let minute = 0; minute < minutes; minute++) {
      for (const [id, temperature] of Object.entries(temperatures)) sites.gateway.take(`s/${id}`, { temperature });
      await clock.pass(MINUTE);
    }
  }
  async function restart(entities) {
    await sites.gateway.stop();
    await sites.hub.stop();
    await startHub(sites.hub.store);
    await startGateway(sites.gateway.store, entities);
  }
  const news = () => [atGateway.news(), atHub.news()];
  await startHub();
  await startGateway();
  await read(20, { warm: 12, mended: 12, dead: 12, cold: 4 });
  const raised = ["dead too_warm raised", "mended too_warm raised", "warm too_warm raised"];
  expect(news()).toEqual([raised, raised]);
  await sites.gateway.stop();
  if (damage) await sites.gateway.store.commit([], [write(damage)]);
  if (!hasRetained) retained.clear();
  await startGateway(damage && sites.gateway.store);
  return { clock, sites, read, restart, news };
}

const atBoth = (...events) => [events, events];

test.each([
  ["its frames", "delete from frames", ["cold no_data raised"]],
  ["its whole store", undefined, []],
])("a gateway that has lost %s clears an alarm only once its cause is gone", async (_, damage, unalarmed) => {
  const { clock, sites, read, restart, news } = await afterLoss(damage);
  await clock.pass(2 * MINUTE);
  await read(3, { warm: 12, mended: 12 });
  await restart();
  await read(2, { warm: 12, mended: 12 });
  expect(news()).toEqual(atBoth());
  for (const { store } of Object.values(sites))
    expect((await readAlarms(store)).filter(({ rule }) => rule === "too_warm").length).toBe(3);
  await read(2, { warm: 12, mended: 4 });
  expect(news()).toEqual(atBoth("mended too_warm cleared"));
  await read(70, { warm: 12, mended: 4 });
  expect(news()).toEqual(atBoth(...unalarmed, "dead no_data raised", "warm too_warm raised"));
  await restart([listed("dead", { isRetired: true })]);
  await read(2, { warm: 4, mended: 4 });
  expect(news()).toEqual(atBoth("dead no_data cleared", "dead too_warm cleared", "warm too_warm cleared"));
});

test("a hub holds the alarms that a gateway knows nothing of, until they are heard or retired", async () => {
  const { clock, read, restart, news } = await afterLoss(undefined, false);
  await read(2, { warm: 12, mended: 4 });
  expect(news()).toEqual([[], ["mended too_warm cleared"]]);
  await restart([listed("dead", { isRetired: true })]);
  await clock.pass(HOUR / 12);
  expect(news()).toEqual([[], ["dead too_warm cleared"]]);
});

test("with a replaced store and a broker that remembers nothing, a fridge is cleared once it is heard to be cold", async () => {
  const clock = siteClock();
  const store = openSqlite(":memory:");
  await store.commit([], [saveFact(BACKUP_FACT, 0)]);
  const { consumers, news } = webhook();
  const { take } = await startSite(clock, { store, consumers, isFresh: true, worlds: [worldPlan(fridge)] });
  await clock.pass(MINUTE);
  take("s/mended", { temperature: 4 });
  take("s/warm", { temperature: 12 });
  await clock.pass(MINUTE);
  expect(news()).toEqual(["mended no_data cleared", "mended too_warm cleared", "warm no_data cleared"]);
});
