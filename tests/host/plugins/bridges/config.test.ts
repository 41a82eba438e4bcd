import { readdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readConfig } from "../../../../host/server/config/config.ts";
import { client, startServer, until } from "../../../servers.ts";
import { scratchFolder } from "../../../worlds.ts";
import { httpSink, listening, pack, prepared } from "./rig.ts";

const scratch = scratchFolder();
const TOKEN = "0123456789abcdef";
const device = (keys) => ({ modbus: [{ address: "127.0.0.1", entity: "boiler", ...keys }] });
const reading = (temperature) => device({ read: { temperature } });

test.each([
  [{ homeassistant: {} }, 'There is no key "homeassistant". Did you mean "home-assistant"?'],
  [{ "home-assistant": { worlds: ["x"] } }, 'bridges.home-assistant.worlds.0: There is no world "x"'],
  [{ "home-assistant": {} }, '"state" is off', { state: "off" }],
  [{ influxdb: { url: "h:8086", database: "d" } }, "bridges.influxdb.url: Give a URL that starts with http"],
  [{ influxdb: { url: "http://h" } }, 'Give either "database"'],
  [{ influxdb: { url: "http://h", bucket: "b" } }, 'Give its name as "org"'],
  [
    { influxdb: { url: "http://h", database: "d", token: { secret: "t" } } },
    'influxdb.token: The vault has no secret "t"',
  ],
  [{ senml: { topic: "s/out" } }, "each reading would come back"],
  [{ http: { listen: 8081 } }, "Posting needs a token"],
  [{ http: { listen: 8081, token: "short" } }, "bridges.http.token: Give at least 16 characters"],
  [{ http: { listen: 8081, token: TOKEN } }, "has another use", { http: { listen: 8080, token: TOKEN } }],
  [
    { http: { listen: 8081, senders: { a: { token: TOKEN, topics: ["s/{id}"] } } } },
    "senders.a.topics: Give the topics",
  ],
  [{ sparkplug: { group: "a/b" } }, 'bridges.sparkplug.group: Give an id with no "/"'],
  [{ sparkplug: {} }, 'Give the embedded broker a "username"', { broker: { listen: "0.0.0.0:1883" } }],
  [device({}), 'bridges.modbus.0: Give fields to "read"'],
  [device({ read: { temprature: { holding: 0 } } }), 'Tank has no such @input. Did you mean "temperature"?'],
  [device({ read: { owner: { holding: 0 } } }), "Modbus carries numbers and bools"],
  [device({ entity: "x".repeat(49), read: { mode: { holding: 0 } } }), "bridges.modbus.0.entity: The name"],
  [reading({ holding: 0 }), 'bridges.modbus.0.read.temperature: Give its "type"'],
  [reading({ holding: 0, input: 0, type: "int16" }), "Give one address"],
  [reading({ holding: 65_535, type: "int32" }), "past the last address"],
  [reading({ holding: 0, type: "int16", scale: "0,1" }), "scale: Give a decimal such as 0.1"],
  [
    reading({ holding: 0, type: "int16", unit: "kg" }),
    "bridges.modbus.0.read: temperature cannot be converted from kg",
  ],
  [device({ write: { setpoint: { coil: 0 } } }), "Only a bool"],
  [
    device({ write: { setpoint: { holding: 0, type: "int32" }, heater: { holding: 1 } } }),
    "Another output writes here",
  ],
])("%j is refused with its place and remedy", async (bridges, message, more = {}) => {
  await expect(prepared(bridges, more)).rejects.toThrow(message);
});

test("a bridge with no keys is on, and numbers stay as they were typed", () => {
  const path = join(scratch, "orix.yaml");
  writeFileSync(
    path,
    `name: g
broker: { listen: 1883 }
bridges:
  home-assistant:
  sparkplug: { group: 007 }
  modbus:
    - address: 127.0.0.1
      entity: 1.10
      read: { pulses: { input: 0x10, type: uint64, missing: [0xFFFFFFFFFFFFFFFF] } }`,
  );
  expect(readConfig(path).config.bridges).toMatchObject({
    "home-assistant": { prefix: "homeassistant" },
    sparkplug: { group: "007" },
    modbus: [{ entity: "1.10", read: { pulses: { input: 16, missing: [2n ** 64n - 1n] } } }],
  });
});

test("the command as it is shipped loads every bridge", async () => {
  const { port } = await listening(createServer());
  const { url } = await httpSink();
  const server = await startServer(join(scratch, "shipped"), {
    ...{ name: "g", broker: { listen: "127.0.0.1:0" }, worlds: { w: { pack, sources: [{ topic: "s/{id}" }] } } },
    bridges: {
      ...{ "home-assistant": {}, sparkplug: {}, senml: {}, influxdb: { url, database: "d" } },
      http: { listen: "127.0.0.1:0", token: TOKEN },
      ...device({ address: `127.0.0.1:${port}`, read: { mode: { holding: 0, type: "uint16" } } }),
    },
  });
  await (await client(server.broker)).send("s/a", { temperature: 51 });
  const meterOf = async (name) => (await server.status()).bridges.find(({ bridge }) => bridge === name);
  await until(async () => (await meterOf("influxdb")).sent);
  for (const name of readdirSync("host/plugins/bridges").filter((each) => !each.includes(".")))
    expect(await meterOf(name), name).toBeDefined();
});
