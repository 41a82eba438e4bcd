// Each sealed frame goes upstream, so reading must not seal one.

import { afterAll, expect, test } from "vitest";
import { apiOf, signedIn } from "../../../api.ts";
import { commandIn } from "../../../orix.ts";
import { client, startServer, stopAll } from "../../../servers.ts";
import { scratchFolder } from "../../../worlds.ts";

const folder = scratchFolder();
afterAll(stopAll);
const server = await startServer(folder, {
  ...{ name: "shop", broker: { listen: "127.0.0.1:0" } },
  worlds: { dairy: { pack: "cold-chain", report: { quiet: "1h", near: "1h" }, sources: [{ topic: "d/{id}" }] } },
});
const admin = await signedIn(server.signIn);
const sensor = await client(server.broker);
const frames = async () => (await server.status()).worlds[0].frames;
const milk = { world: "dairy", entity: "milk" };
const stateNow = async () => (await admin.get("state", milk)).state.milk.temperature;

test("reads of a history seal nothing, and each has the newest reading", async () => {
  await sensor.send("d/milk", { temperature: 4 });
  const before = await frames();
  const sent = [4.5, 5.25, 3.5];
  for (const [i, temperature] of sent.entries()) {
    const [{ timeMs: from }, sentMs] = [await admin.get("state", milk), Date.now()];
    await sensor.send("d/milk", { temperature });
    expect(await stateNow()).toBe(`${temperature}`);
    const { values } = await admin.get("series", { ...milk, field: "temperature" });
    expect([...new Set(values)].filter((value) => value !== null)).toEqual([4, ...sent.slice(0, i + 1)]);
    const { changes } = await admin.get("diff", { ...milk, from });
    expect(changes.find(({ field }) => field === "temperature").after).toBe(`${temperature}`);
    expect(JSON.stringify(await admin.get("why", { ...milk, rule: "too_warm" }))).toContain(`${temperature} °C`);
    // The world's clock and the system's are each cut to a millisecond.
    expect((await admin.get("outline", { world: "dairy" })).toMs).toBeGreaterThan(sentMs - 5);
    await Promise.all(["events", "notes"].map((path) => admin.get(path, milk)));
  }
  expect(commandIn(folder)(["state", "orix.yaml", "--json"]).json().state.milk.temperature).toBe("3.5");
  expect(await frames()).toBe(before);
});

test("the stored frame replaces its preview, and a verification finds each reading once", async () => {
  const { token } = await admin.post("tokens", { name: "auditor" });
  const before = await frames();
  await sensor.send("d/milk", { temperature: 6 });
  expect(await apiOf(server.http, token).post("verifications", { world: "dairy" })).toMatchObject({
    ok: true,
    readings: 5,
  });
  expect(await stateNow()).toBe("6");
  await sensor.send("d/milk", { temperature: 6.5 });
  expect(await stateNow()).toBe("6.5");
  const csv = await apiOf(server.http, token).get("readings", milk);
  expect(csv.trim().split("\n").length).toBe(1 + 6);
  await sensor.send("d/milk", { temperature: 7 });
  expect(await stateNow()).toBe("7");
  expect(await frames()).toBe(before + 2);
});
