import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { Database } from "../../../host/store/sqlite.ts";
import { apiOf, edit, signedIn } from "../../api.ts";
import { commandIn } from "../../orix.ts";
import { client, startServer, stopAll, until } from "../../servers.ts";
import { scratchFolder } from "../../worlds.ts";

const FRIDGES = 2500;
const ROUNDS = 4;

const folder = scratchFolder();
const path = join(folder, "data", "orix.sqlite");
afterAll(stopAll);
// With a frame for each reading, a few thousand fill a stretch.
const report = { batch: 1 };
const worlds = { shop: { pack: "cold-chain", set: { delay: "1ms" }, report, sources: [{ topic: "f/{id}" }] } };
const first = await startServer(folder, { name: "hall", broker: { listen: "127.0.0.1:0" }, worlds });
const sensors = await client(first.broker);
// Every other fridge is too warm, and they come in no order.
const numbers = Array.from({ length: FRIDGES }, (_, i) => (i * 7) % FRIDGES);
for (let round = 0; round < ROUNDS; round++)
  await Promise.all(numbers.map((n) => sensors.send(`f/fridge-${n}`, { temperature: (n % 2 ? 4 : 9) + round / 8 })));
const { token } = await signedIn(first.signIn);
await first.stop();
const api = apiOf((await startServer(folder)).http, token);

test("a fleet of thousands is counted, ranked and paged as one", async () => {
  await until(async () => (await api.get("alarms")).length === FRIDGES / 2);
  const { counts, matching, entities } = await api.get("fleet", { offset: 1248, limit: 4 });
  expect([counts.entities, counts.alarms, matching.entities]).toEqual([FRIDGES, FRIDGES / 2, FRIDGES]);
  expect(entities.map(({ entity }) => entity)).toEqual(["fridge-2496", "fridge-2498", "fridge-1", "fridge-3"]);
  expect((await api.get("fleet", { limit: 2 })).entities.map(({ entity }) => entity)).toEqual(["fridge-0", "fridge-2"]);
  expect((await api.get("entity", { world: "shop", entity: "fridge-10" })).alarms).toHaveLength(1);
});

test("a server summarises unasked what the last one left, and verifying it finds a summary that was changed", async () => {
  const database = new Database(path, { readonly: true });
  await until(() => database.prepare("select 1 from surveys where part = 'mark'").get()).finally(() =>
    database.close(),
  );
  const plot = () => api.get("series", { world: "shop", entity: "fridge-1", field: "temperature", buckets: 100_000 });
  expect([...new Set((await plot()).values)].filter(Boolean)).toEqual(
    Array.from({ length: ROUNDS }, (_, round) => 4 + round / 8),
  );
  const marked = "first = (select min(first) from surveys where part = 'mark')";
  const other = `select bytes from surveys where part = 'entities 0' and ${marked}`;
  expect(edit(path, `update surveys set bytes = (${other}) where part = 'entities 1' and ${marked}`)).toBe(1);
  // The API verifies at low priority, which on a busy machine is a long wait.
  const orix = commandIn(folder);
  const failed = orix(["verify", "orix.yaml"]);
  expect([failed.status, failed.stdout + failed.stderr]).toEqual([
    1,
    expect.stringContaining("summaries do not match"),
  ]);
  expect(orix(["summarise", "orix.yaml", "--json"]).json().stretches).toBeGreaterThan(0);
  expect(orix(["verify", "orix.yaml"]).stdout).toContain("Verified 10,000 readings");
});
