import { expect, test } from "vitest";
import { client } from "../../../servers.ts";
import { EPOCH } from "../../../worlds.ts";
import { httpSink, NAMES, start } from "./rig.ts";

/** As RFC 8428 has it in section 4.6, with the rules of 4.5.1 for names and 4.2 for values. */
function resolve(pack) {
  const base = { bn: "", bt: 0 };
  return JSON.parse(pack).map(({ bn, bt, bver: _, n = "", t = 0, ...rest }) => {
    Object.assign(base, { bn: bn ?? base.bn, bt: bt ?? base.bt });
    expect(base.bn + n).toMatch(/^[A-Za-z0-9][A-Za-z0-9:./_-]*$/);
    expect(["v", "vs", "vb", "vd"].filter((label) => label in rest).length).toBe(1);
    return { n: base.bn + n, t: base.bt + t, ...rest };
  });
}

test("the resolver gives the RFC's own example its resolved form", () => {
  const bn = "urn:dev:ow:10e2073a01080063:";
  const pack = [
    { bn, bt: 1.276020076001e9, n: "voltage", u: "V", v: 120.1 },
    { n: "current", t: -5, u: "A", v: 1.2 },
  ];
  expect(resolve(JSON.stringify(pack))[1]).toEqual({ n: `${bn}current`, t: 1.276020071001e9, u: "A", v: 1.2 });
});

test("backfill is labelled", async () => {
  const sink = await httpSink();
  const rig = await start({ senml: { url: sink.url } });
  for (const ms of [0, -2000]) rig.take("a", { pulses: 1, time: new Date(EPOCH + ms).toISOString() });
  await rig.drain();
  const records = sink.bodies.flatMap(resolve).filter(({ n }) => n.endsWith("/pulses"));
  expect(records.map(({ t, backfill }) => [t - EPOCH / 1000, backfill])).toEqual([
    [0, undefined],
    [-2, true],
  ]);
});

test("readings and events go to the broker with their units and every digit", async () => {
  const rig = await start({ senml: {} });
  const listener = await rig.run(client(rig.server.brokerUrl, { listen: "orix/site/senml" }));
  await rig.clock.pass(1001);
  rig.take("a", { temperature: 51.1, pulses: "9007199254740993", note: 'x"\ny', owner: "Secret Name" });
  await rig.drain();
  rig.take("a", { energy: "0.000000001" });
  await rig.drain();
  await rig.until(() => listener.heard.length === 2);
  const [first, second] = listener.heard.map(({ text }) => text);
  const t = EPOCH / 1000 + 1.001;
  expect(resolve(first).sort((a, b) => a.n.localeCompare(b.n))).toEqual([
    { n: "orix/site/w/a/alarm/too_warm", t, vb: true },
    { n: "orix/site/w/a/heater", t, vb: false },
    { n: "orix/site/w/a/note", t, vs: 'x"\ny' },
    { n: "orix/site/w/a/pulses", t, v: 2 ** 53 },
    { n: "orix/site/w/a/setpoint", t, v: expect.closeTo(102.2, 8) },
    { n: "orix/site/w/a/temperature", t, u: "Cel", v: 51.1 },
  ]);
  expect(first).toContain('"v":9007199254740993}');
  expect(first).not.toContain("bver");
  expect(second).toBe(`[{"bver":26,"bn":"orix/site/w/a/","bt":${t},"n":"energy","u":"kWh","v":0.000000001}]\n`);
});

test("every name can be read back after an hour's outage", async () => {
  const sink = await httpSink();
  sink.answer = () => [500];
  const rig = await start({ senml: { url: sink.url, token: "t" } }, { state: "off" });
  for (const [pulses, name] of NAMES.entries()) {
    rig.take(name, { pulses });
    await rig.clock.pass(200_000);
  }
  sink.answer = () => [204];
  await rig.drain(60_000);
  const nameOf = (n) => decodeURIComponent(n.split("/")[3].replaceAll(":", "%"));
  const pulses = sink.bodies.flatMap(resolve).filter(({ n }) => n.endsWith("/pulses"));
  expect(pulses.map(({ n, v }) => [v, nameOf(n)])).toEqual([...NAMES.entries()]);
  expect(sink.requests[0].headers).toMatchObject({
    "content-type": "application/senml+json",
    authorization: "Bearer t",
  });
});
