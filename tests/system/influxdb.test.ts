// Needs Debian's influxdb: what the real server has stored is the independent check.

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { NAMES, start } from "../host/plugins/bridges/rig.ts";
import { freePort, isListening, launch, until } from "../servers.ts";
import { EPOCH, scratchFolder } from "../worlds.ts";

const folder = scratchFolder();

async function startInflux(port) {
  const path = join(folder, "influxdb.conf");
  const config = `reporting-enabled = false
reporting-disabled = true
bind-address = "127.0.0.1:${await freePort()}"
[meta]
dir = "${folder}/meta"
[data]
dir = "${folder}/data"
wal-dir = "${folder}/wal"
[monitor]
store-enabled = false
[http]
bind-address = "127.0.0.1:${port}"`;
  writeFileSync(path, config);
  launch("influxd", ["-config", path], { stdio: "ignore" });
  await until(() => isListening(port), "InfluxDB");
}

test("InfluxDB gets every name and value that came while it was down, and a conflict holds up nothing", async () => {
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const ask = async (q) =>
    (await fetch(`${url}/query?db=d&epoch=ns`, { method: "POST", body: new URLSearchParams({ q }) })).text();
  const rows = async (q) => JSON.parse(await ask(q)).results[0].series[0].values.map((row) => row.slice(1));
  const rig = await start({ influxdb: { url, database: "d" } });
  for (const [site, name] of NAMES.entries()) rig.take(name, { site, note: `${name}\n"`, temperature: 60.1 });
  // These share a millisecond, and the alarms among them end their frames.
  for (const temperature of [1, 70, 2, 71]) rig.take("burst", { temperature, pulses: "9007199254740993" });
  await rig.until(() => rig.healths[0].problem?.includes("ECONNREFUSED"), 1000);
  await startInflux(port);
  await rig.until(() => rig.healths[0].problem?.includes("404"), 10_000);
  await ask("create database d");
  await rig.drain(10_000);

  const unescaped = (text) => text.replace(/%[\dA-F]{2}/g, decodeURIComponent);
  const named = (await rows("select site_, entity, note, temperature from Tank where site_ >= 0")).sort(
    ([a], [b]) => a - b,
  );
  expect(named.map(([, entity]) => unescaped(entity))).toEqual(NAMES);
  expect(named.map(([, , note, value]) => [note, value])).toEqual(NAMES.map((name) => [`${name}%0A"`, 60.1]));
  expect((await rows("select temperature from Tank where entity = 'burst'")).flat()).toEqual([1, 70, 2, 71]);
  expect(await ask("select last(pulses) from Tank")).toContain(",9007199254740993]");
  expect((await rows("select kind from orix_events where entity = 'burst'")).flat()).toEqual([
    "raised",
    "cleared",
    "raised",
  ]);

  await fetch(`${url}/write?db=d&precision=ms`, { method: "POST", body: `Tank energy="text" ${EPOCH}` });
  rig.take("bad", { energy: 1 });
  rig.take("good", { temperature: 3 });
  await rig.drain();
  expect(await rows("select temperature from Tank where entity = 'good'")).toEqual([[3]]);
  expect(readFileSync(join(rig.folder, "data/refused/influxdb.lp"), "utf8")).toContain("entity=bad");
  expect(rig.notice("refusal", "influxdb")).toContain("field type conflict");
});
