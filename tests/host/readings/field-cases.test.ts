// Faults that other gateways' users have met, each from a file or a message through the real kernel.

import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { record } from "../../../host/log/node/record.ts";
import { verify } from "../../../host/log/node/verify.ts";
import { describeReport } from "../../../host/readings/file.ts";
import { createMapper, type Source } from "../../../host/readings/payloads/mapper.ts";
import { packFromSource } from "../../packs.ts";
import { EPOCH, MINUTE, scratchFolder, startWorld, trusted, writeLog } from "../../worlds.ts";
import { withFile } from "./fixtures.ts";

const folder = scratchFolder();
const pack = await packFromSource(`
namespace test.readings

entity Fridge {
    @key
    id: string,
    @input @unit("°C") @valid(-55, 84)
    temperature: fixed,
    @input
    battery: fixed,
    @input @unit("mm") @resolution(0.1)
    rain: fixed,
    @input
    open: bool,

    values: int64 => count(temperature),
    average: fixed => mean(temperature),
    warm: duration => time_in(temperature > 8),
    fallen: fixed => highest(rain) - lowest(rain)
}

rule heat on Fridge {
    when temperature > 8
    until temperature < 7
    alarm "Heat"
}

rule excursion on Fridge {
    when temperature > 10 for 15m
    alarm "Excursion"
}

rule frost on Fridge {
    when temperature < 0
    alarm "Frost"
}

rule no_data on Fridge {
    when silent(temperature, 2h)
    alarm "No data"
}
`);

const iso = (minutes: number) => new Date(EPOCH + minutes * MINUTE).toISOString();

/** Rows a minute apart, unless `minutes` gives their times. */
async function runFile(heading: string, cells: string[], minutes = [...cells.keys()]) {
  const text = [`time,${heading}`, ...cells.map((cell, at) => `${iso(minutes[at])},${cell}`)].join("\n");
  const result = await withFile(text, (path) => record(pack, path));
  return {
    ...result,
    state: result.state.log,
    events: result.events.map(({ time, rule, kind }) => `${(Date.parse(time) - EPOCH) / MINUTE} ${rule} ${kind}`),
  };
}

function gateway(source: Source = { topic: "s/{id}" }) {
  const world = startWorld(pack);
  let mapper = createMapper(pack.schema, [source]);
  return Object.assign(world, {
    send(minutes: number, topic: string, content: unknown, retained = false) {
      const arrivalMs = EPOCH + minutes * MINUTE;
      const [mapped] = mapper.read({ topic, payload: Buffer.from(JSON.stringify(content)), arrivalMs, retained });
      world.recorder.record(mapped.type, mapped.batch, arrivalMs);
      return mapped;
    },
    restartMapper() {
      mapper = createMapper(pack.schema, [source], { saved: [mapper.save()] });
    },
  });
}

describe("from a file", () => {
  test("missing words are missing, never 0, and add nothing to the log", async () => {
    const messy = await runFile(
      "temperature",
      ["4", "nan", "null", '"unavailable"', '""', "None", "6", "6"],
      [0, 1, 2, 3, 4, 5, 6, 12],
    );
    expect([messy.readings, messy.refused, messy.state.average, messy.events]).toEqual([3, 0, "5", []]);
    expect(messy.head).toBe((await runFile("temperature", ["4", "6", "6"], [0, 6, 12])).head);
  });

  test("numbers in quotes, and the words for a bool", async () => {
    expect((await runFile("battery", ['"97.00"'])).state.battery).toBe("97");
    const states = await Promise.all(["ON", "off", "true", "1"].map((word) => runFile("open", [word])));
    expect(states.map(({ state }) => state.open)).toEqual([true, false, true, true]);
  });

  test("a probe's error codes are refused, and raise nothing", async () => {
    const { readings, refused, events, state } = await runFile("temperature", ["4", "−127", "85", "4.2"]);
    expect([readings, refused, events, state.temperature]).toEqual([2, 2, [], "4.2"]);
  });

  test("noise below the resolution is no change, and costs no bytes", async () => {
    const noisy = await runFile("rain", ["12.6", "12.60001"]);
    expect([noisy.state.rain, noisy.state.fallen]).toEqual(["12.6", "0"]);
    expect(noisy.head).toBe((await runFile("rain", ["12.6", "12.6"])).head);
  });

  test("a value that hovers at the limit raises once and clears once", async () => {
    expect((await runFile("temperature", ["8.1", "7.9", "8.2", "6.9"])).events).toEqual([
      "0 heat raised",
      "3 heat cleared",
    ]);
  });

  test("a heading in °F is converted, and the report says so", async () => {
    const { state, events, source } = await runFile("Temperature (°F)", ["46.4", "39.2"]);
    expect([state.temperature, events]).toEqual(["4", []]);
    expect(describeReport(source).join()).toContain("converted from °F to °C");
  });

  test("reporting on change gives the same mean and time out of range as reporting each minute", async () => {
    const minutes = Array.from({ length: 61 }, (_, minute) => (minute >= 45 && minute < 55 ? "10" : "4"));
    const onChange = await runFile("temperature", ["4", "10", "4", "4"], [0, 45, 55, 60]);
    for (const { state } of [onChange, await runFile("temperature", minutes)]) {
      expect([state.average, state.warm]).toEqual(["5", 10 * MINUTE]);
    }
  });
});

describe("from a capture", () => {
  async function runCapture(messages: { at?: number; claimed: number; temperature: number }[], options = {}) {
    const lines = messages.map(({ at, claimed, temperature }) =>
      JSON.stringify({
        tst: at === undefined ? at : iso(at),
        topic: "s/a",
        payload: { time: iso(claimed), temperature },
      }),
    );
    const { events } = await withFile(lines.join("\n"), (path) => record(pack, path, { topic: "s/{id}", ...options }));
    return events.map(({ time, rule, kind }) => `${(Date.parse(time) - EPOCH) / MINUTE} ${rule} ${kind}`);
  }
  const minutes = Array.from({ length: 30 }, (_, minute) => minute);

  test.each([
    ["frozen", () => 4],
    ["stepped back", (at: number) => at - 50],
  ])("a clock that is %s hides no excursion", async (_, claimedAt) => {
    const messages = minutes.map((at) => ({ at, claimed: at < 5 ? at : claimedAt(at), temperature: at < 5 ? 4 : 20 }));
    expect(await runCapture(messages)).toEqual(["5 heat raised", "20 excursion raised"]);
  });

  test("backfill reaches no rule", async () => {
    const messages = minutes.flatMap((at) => [
      { at, claimed: at, temperature: 4 },
      { at, claimed: at - 0.5, temperature: 20 },
    ]);
    expect(await runCapture(messages)).toEqual([]);
  });

  test("a slow clock is believed only with --times trusted, or with no times of arrival", async () => {
    const slow = minutes.map((at) => ({ at, claimed: at - 120, temperature: 9 }));
    expect(await runCapture(slow)).toEqual(["0 heat raised"]);
    expect(await runCapture(slow, { times: "trusted" })).toEqual(["-120 heat raised"]);
    const in1990 = (Date.UTC(1990, 0) - EPOCH) / MINUTE;
    expect(await runCapture([{ claimed: in1990, temperature: 9 }])).toEqual([`${in1990} heat raised`]);
  });
});

describe("from messages", () => {
  test("missing words are missing, never 0", () => {
    const site = gateway();
    const values = [4, "nan", null, "unavailable", "", "None", 6];
    for (const [minute, temperature] of values.entries()) site.send(minute, "s/a", { temperature });
    site.send(12, "s/a", { battery: "97.00" });
    expect(site.state().a).toMatchObject({ values: "2", average: "5", battery: "97" });
  });

  test("a time in 1970 or years ahead is kept at its arrival and marked, and the clock stays", async () => {
    const site = gateway();
    for (const [minute, time] of ["1970-01-01T00:00:07", "2031-01-01T00:00:00Z"].entries()) {
      const { batch, retimed } = site.send(minute, "s/a", { time, temperature: 4 + 5 * minute });
      expect([batch.times[0], retimed]).toEqual([EPOCH + minute * MINUTE, [0]]);
    }
    expect([site.world.nowMs, site.state().a.values, site.events()]).toEqual([MINUTE, "2", ["1 a heat raised"]]);
    site.send(2, "s/a", { time: iso(2), temperature: 9 });
    site.world.seal();
    const log = writeLog(join(folder, "retimed.orix"), pack, site.frames);
    expect(await verify(log, trusted)).toMatchObject({ readings: 3, retimed: 2 });
  });

  test("an excursion in a batch that is an hour late is found, at its own time", () => {
    const site = gateway();
    const batch = [4, 12, 12, 12, 4].map((temperature, at) => ({ time: iso(at * 10), temperature }));
    site.send(100, "s/a", batch);
    expect(site.recorder.readings).toBe(5);
    expect(site.events().filter((event) => event.includes("excursion"))).toEqual([
      "25/100 a excursion raised",
      "40/100 a excursion cleared",
    ]);
  });

  test("three radio repeats are one reading", () => {
    const site = gateway({ preset: "rtl_433" });
    const event = { time: "2026-01-01 00:01:00", model: "T1", id: 9, temperature_C: 4.3 };
    for (const minutes of [1, 1.005, 1.01]) site.send(minutes, "rtl_433/pi/events", event);
    expect([site.recorder.readings, site.state()["T1/9"].values]).toEqual([1, "1"]);
  });

  test("a retained message after a restart is not a reading, and a dead sensor goes silent", () => {
    const site = gateway();
    site.send(0, "s/a", { temperature: 4.3 });
    site.restartMapper();
    site.send(100, "s/a", { temperature: 4.3 }, true);
    site.advance(130 * MINUTE);
    expect([site.recorder.readings, site.events()]).toEqual([1, ["120 a no_data raised"]]);
  });

  test("a cached message with its old last_seen does not put off the silence", () => {
    const site = gateway({ preset: "zigbee2mqtt" });
    const state = { temperature: 4.3, last_seen: iso(0) };
    site.send(0, "zigbee2mqtt/a", state);
    site.send(50, "zigbee2mqtt/a", state);
    site.restartMapper();
    site.send(100, "zigbee2mqtt/a", state);
    site.advance(130 * MINUTE);
    expect([site.recorder.readings, site.events()]).toEqual([1, ["120 a no_data raised"]]);
  });
});
