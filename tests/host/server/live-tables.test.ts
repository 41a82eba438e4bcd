import { existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { deviceKey } from "../../../host/airlock/keys.ts";
import { Database } from "../../../host/store/sqlite.ts";
import { brokerPassword } from "../../../host/sync/credentials.ts";
import { tagOf, writeMessage } from "../../../host/sync/message.ts";
import { topicOf } from "../../../host/sync/topics.ts";
import { commandIn } from "../../orix.ts";
import { client, startServer, stopAll, until } from "../../servers.ts";
import { scratchFolder } from "../../worlds.ts";
import { fridge, hour } from "../runtime/stores.ts";

const folder = scratchFolder();
afterAll(stopAll);

test("a hub keeps its tables current for any SQL client, and makes them again if they are removed", async () => {
  writeFileSync(join(folder, "fridge.bundle"), fridge.bytes);
  const key = await deviceKey("a", join(folder, "home"));
  const server = await startServer(folder, {
    name: "hub",
    broker: { listen: "127.0.0.1:0" },
    packs: ["fridge.bundle"],
  });
  const device = await client(server.broker, {
    username: "a",
    password: brokerPassword(key),
    listen: topicOf("a", "down"),
  });
  const path = join(folder, "data", "query", "all.sqlite");
  function readings() {
    const database = existsSync(path) && new Database(path, { readonly: true });
    try {
      return database.prepare("select count(*) from fridge_readings").pluck().get();
    } catch {
      return undefined;
    } finally {
      database?.close?.();
    }
  }
  const frames = hour();
  async function send(first, end) {
    const bytes = frames.slice(first, end).map((frame) => frame.bytes);
    const answers = device.heard.length;
    device.publish(topicOf("a", "up"), writeMessage(bytes, tagOf(key, frames[end - 1].head)));
    await until(() => device.heard.length > answers);
  }
  await send(0, 5);
  await until(() => readings() === 20);
  rmSync(join(folder, "data", "query"), { recursive: true });
  await send(5, 9);
  await until(() => readings() === 40);
  await send(9, 13);
  const { rows } = commandIn(folder)(["query", "orix.yaml", "select count(*) from fridge_readings", "--json"]).json();
  expect(rows).toEqual([[60]]);
  expect(await server.notice("projections")).toBeUndefined();
  expect(await server.stop()).toBe(0);
});
