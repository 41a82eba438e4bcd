import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import * as answers from "../../../host/plugins/settings/answers.ts";
import { apiOf, signedIn } from "../../api.ts";
import { commandIn } from "../../orix.ts";
import { startServer, stopAll, until } from "../../servers.ts";
import { scratchFolder } from "../../worlds.ts";

const [hubFolder, gatewayFolder] = ["hub", "gateway"].map((name) => join(scratchFolder(), name));
afterAll(stopAll);

test("settings, tags and commands go from the command line and the API to a gateway, running or not", async () => {
  mkdirSync(hubFolder);
  const [atHub, onSite] = [hubFolder, gatewayFolder].map(
    (folder) => (line) => commandIn(folder)(["device", ...line.split(" ")]),
  );
  const { credentials } = atHub("add shop --json").json();
  const broker = { listen: "127.0.0.1:0" };
  const hub = await startServer(hubFolder, { name: "hub", broker, packs: ["fridge"] });
  const world = { pack: "fridge", entities: { milk: {}, ice: { set: { high: -15 } } }, sources: [{ topic: "d/{id}" }] };
  const worlds = { dairy: world, meat: { ...world, sources: [{ topic: "m/{id}" }] } };
  const gateway = await startServer(gatewayFolder, {
    name: "shop",
    broker,
    upstream: { url: hub.broker, credentials },
    worlds,
  });
  const admin = await signedIn(hub.signIn);
  await until(async () => (await admin.get("worlds")).length === 2);
  await gateway.synced();
  const tokenOf = async (name, role, worlds) =>
    apiOf(hub.http, (await admin.post("tokens", { name, role, worlds })).token);
  const [dairyman, viewer] = [
    await tokenOf("dairyman", "operator", ["shop/dairy"]),
    await tokenOf("v", "viewer", ["*"]),
  ];

  expect(atHub("tag fresh dairy meat --entity milk").stdout).toMatch(/^Put 2 targets in @fresh. .* none made before/);
  const { targets } = atHub("set @fresh high=5 --wait 20s --json").json();
  expect(targets.map(({ world, settings }) => [world, settings[0].reported])).toEqual([
    ["shop/dairy", "5"],
    ["shop/meat", "5"],
  ]);
  expect(atHub("override dairy buzzer=true --entity ice --for 10m --force --wait 20s").stdout).toMatch(
    /buzzer is held at true until.*applied +override/s,
  );

  const milk = { world: "shop/dairy", entity: "milk" };
  const refusal = async (api, path, given) => {
    const { status, body } = await api.call("POST", path, given);
    return `${status} ${body.reason}`;
  };
  expect([
    await refusal(viewer, "settings", { ...milk, values: { high: 1 } }),
    await refusal(dairyman, "settings", { world: "shop/meat", values: { high: 1 } }),
    await refusal(dairyman, "settings", { tag: "fresh", values: { high: 1 } }),
    await refusal(dairyman, "settings", { ...milk, values: { delay: "1m", high: "warm" } }),
    await refusal(dairyman, "settings", { ...milk, entity: "mlk", values: { high: 1 } }),
    await refusal(dairyman, "commands", { world: milk.world, name: "release", args: { output: "buzzer" } }),
    await refusal(dairyman, "commands", { ...milk, name: "release", args: { output: "buzzer" }, expires: "soon" }),
  ]).toEqual(
    [/^403.*operator/, /^404/, /^403.*beyond/, /^400.*"warm"/, /^400.*"milk"/, /^400.*one entity/, /^400.*expires/].map(
      (pattern) => expect.stringMatching(pattern),
    ),
  );
  expect(await dairyman.get("tags")).toEqual([{ tag: "fresh", ...milk }]);

  await gateway.stop();
  expect(onSite("set dairy high=3 --entity milk").stdout).toMatch(/Limits.high +3 +5 \(pending\)/);
  await dairyman.post("settings", { ...milk, values: { high: 4 } });
  await dairyman.post("commands", { world: milk.world, entity: "ice", name: "release", args: { output: "buzzer" } });
  await startServer(gatewayFolder);
  const shadow = await until(async () => {
    const each = await viewer.get("controls", milk);
    return each.settings[0].reported === "3" && each.settings[0].losers.length && each;
  });
  expect(answers.shadow.parse(shadow).settings).toMatchObject([
    { edit: { place: "on site" }, losers: [{ who: "dairyman", value: "4" }] },
    { desired: null, reported: "15m" },
  ]);
  await until(async () => (await admin.get("controls", { ...milk, entity: "ice" })).overrides.length === 0);
  expect(await admin.post("verifications", { world: milk.world })).toMatchObject({ ok: true });
});
