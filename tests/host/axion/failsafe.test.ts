// An output has its default whenever the rules that drive it cannot tell.

import { describe, expect, test } from "vitest";
import { Bench } from "../../../firmware-sim/bench.ts";
import { Start, USUAL_CONFIG } from "../../../firmware-sim/device.ts";
import { VirtualDevice } from "../../../firmware-sim/virtual.ts";
import { compile } from "../../../host/axion/compile.ts";
import { FIRST_FIELD_SYMBOL, Input } from "../../../host/world/abi.ts";
import { Cells } from "../../../host/world/cells.ts";
import { packFromSource } from "../../packs.ts";
import { EPOCH, HOUR, MINUTE } from "../../worlds.ts";
import { DAY, expectBuildsToAgree, run, SECOND } from "./running.ts";

const garden = await packFromSource(`namespace test
config Times { from: duration = 23:50, lead: duration = 20m }
entity Bed {
  @input @stale(2m) level: fixed
  @input @stale(3d) dry: bool
  @input divisor: fixed
  watering: bool
  ratio: fixed = 2
  @output valve: bool = false
  @output latched: bool = false
  @output timed: bool = false
  @output by_day: bool = false
  @output rationed: bool = false
  @output by_time: bool = false
  @output pump: bool = false
  @output undecided: bool = false
}
rule valve on Bed { when during(06:00, 06:20) && dry  set valve = true else set valve = false }
rule latched on Bed { when during(06:00, 06:01) until during(06:20, 06:21)  set latched = true else set latched = false }
rule end on Bed { at 06:20 set watering = false }
rule begin on Bed { at 06:00 set watering = true }
rule timed on Bed { when watering for 1m  set timed = true else set timed = false }
rule by_day on Bed { when weekday() == 4  set by_day = true else set by_day = false }
rule rationed on Bed { when time_in(dry, per: day) < 7h  set rationed = true else set rationed = false }
rule by_time on Bed { every 1m if time_of_day() < 06:20 { set by_time = true } }
rule pump on Bed { when level > 1  set pump = true else set pump = false }
rule forget on Bed { reading divisor clear ratio }
rule undecided on Bed { when ratio > 1  set undecided = true }
rule flood on Bed { when level > 9 for 5m  alarm "Flood" }
rule late on Bed { when during(Times.from, Times.from + 20m) alarm "late" }
rule early on Bed { when during(00:10 - Times.lead, 00:10) alarm "early" }
rule whole on Bed { when during(Times.from, Times.from + 1d) alarm "whole" }
rule after on Bed { at Times.from + 20m emit "after" }`);

const BY_CLOCK = ["valve", "latched", "timed", "by_day", "rationed", "by_time"];
const device = new VirtualDevice(garden, {
  ...USUAL_CONFIG,
  key: new Uint8Array(32),
  keepsTime: true,
  flashBytes: 1 << 16,
  pageBytes: 4096,
  writeBytes: 4,
});

/** A device with no link, which has been told the time. */
async function startDevice(utcMs) {
  const bench = new Bench(device, () => [], utcMs);
  const field = (name) => garden.schema.entities[0].fields.find((each) => each.name === name);
  const rig = {
    bench,
    on: (...names) => names.filter((name) => device.get(0, field(name).column) === 1n),
    read: (name, value) =>
      bench.submit(
        new Cells()
          .begin(Input.reading, 0, 0)
          .add(FIRST_FIELD_SYMBOL + field(name).input, 0, value)
          .view(),
      ),
    tellTime: () => device.clock(bench.utcMs, 0, bench.counterMs),
    async cutPower(forMs) {
      bench.utcMs += forMs;
      await bench.boot(2n);
    },
  };
  await bench.boot(1n, Start.newLog);
  rig.tellTime();
  return rig;
}

describe("on a device", () => {
  test("a reset with no clock shuts every valve that the calendar drives, until the time is known", async () => {
    const rig = await startDevice(EPOCH + 5 * HOUR);
    await rig.read("dry", 1);
    await rig.bench.runUntil(EPOCH + 6 * HOUR + 5 * MINUTE);
    expect(rig.on(...BY_CLOCK)).toEqual(BY_CLOCK);
    await rig.cutPower(SECOND);
    expect(rig.on(...BY_CLOCK)).toEqual([]);
    await rig.read("dry", 1);
    await rig.bench.runUntil(EPOCH + 6 * HOUR + 10 * MINUTE);
    expect(rig.on(...BY_CLOCK)).toEqual([]);
    rig.tellTime();
    await rig.bench.runUntil(EPOCH + 6 * HOUR + 12 * MINUTE);
    expect(rig.on(...BY_CLOCK)).toEqual(BY_CLOCK);
  });

  test.each([
    [12 * HOUR, []],
    [DAY + 6 * HOUR + 5 * MINUTE, ["timed"]],
  ])("daily rules that a power cut made it miss act in the order of their times (%d)", async (backMs, open) => {
    const rig = await startDevice(EPOCH + 5 * HOUR);
    await rig.cutPower(backMs - 5 * HOUR);
    rig.tellTime();
    await rig.bench.settle();
    await rig.bench.runUntil(EPOCH + backMs + 2 * MINUTE);
    expect(rig.on("timed")).toEqual(open);
  });

  test.each([
    ["a week", 7 * DAY, []],
    ["just longer than the value lasts", 2 * MINUTE + 1, []],
    ["a clock that was set back", -HOUR, []],
    ["five seconds", 5 * SECOND, ["pump"]],
  ])("after a power cut of %s, a value counts only if the clock shows it to be fresh", async (_, cutMs, running) => {
    const rig = await startDevice(EPOCH);
    await rig.read("level", 5);
    expect(rig.on("pump")).toEqual(["pump"]);
    await rig.cutPower(cutMs);
    expect(rig.on("pump")).toEqual([]);
    rig.tellTime();
    expect(rig.on("pump")).toEqual(running);
    // The time without power counts towards its age.
    await rig.bench.runUntil(rig.bench.utcMs + 2 * MINUTE - 5 * SECOND + 1);
    expect(rig.on("pump")).toEqual([]);
    await rig.read("level", 5);
    expect(rig.on("pump")).toEqual(["pump"]);
  });

  test("a wake keeps every value", async () => {
    const rig = await startDevice(EPOCH);
    rig.bench.sleepsDeeply = true;
    await rig.read("level", 5);
    await rig.bench.runUntil(EPOCH + 2 * MINUTE);
    expect(rig.on("pump")).toEqual(["pump"]);
  });
});

test("reboots each minute neither put an alarm off nor clear it", () => {
  const log = run(garden);
  for (let minute = 0; minute < 9; minute++) {
    log.read(minute * MINUTE, { level: 10 });
    log.world.input(Input.boot, 0, minute * MINUTE + SECOND);
    expect(log.of().level).toBeNull();
  }
  expect(log.said(/flood/)).toEqual([`${5 * MINUTE} raised`]);
});

test("a boot whose downtime world time counts, as a gateway's, leaves values and outputs alone", () => {
  const log = run(garden);
  log.read(5 * HOUR, { dry: true });
  log.read(6 * HOUR + 5 * MINUTE, { level: 5 });
  log.world.input(Input.boot, 0, 6 * HOUR + 5 * MINUTE, 1);
  expect([...BY_CLOCK, "pump"].filter((name) => log.of()[name] !== true)).toEqual([]);
});

test("a rule that stays on only because its end is unknown drives no output", () => {
  const log = run(garden);
  log.read(0, { level: 0 });
  expect(log.of().undecided).toBe(true);
  log.read(MINUTE, { divisor: 0 });
  expect(log.of().undecided).toBe(false);
});

test("times of day wrap at midnight, in both directions", () => {
  const log = run(garden);
  log.read(HOUR, { level: 0 });
  log.read(DAY + MINUTE, { level: 0 });
  log.advance(DAY + HOUR);
  const night = [`${DAY - 10 * MINUTE} raised`, `${DAY + 10 * MINUTE} cleared`];
  expect([log.said(/late$/), log.said(/early/)]).toEqual([night, night]);
  expect([log.said(/whole/), log.said(/after/)]).toEqual([[`${HOUR} raised`], [`${DAY + 10 * MINUTE} after`]]);
});

// Each output of a heater has its own path from the probes.
const plant = await packFromSource(
  `namespace test
global Shared { cold: bool, relayed: bool, seen: list<int64>, by_system: bool, a: bool, b: bool }
grid Map: int64[1, 1] cell 1
tag Cold
message Demand { on: bool }
message Shout { on: bool }
message Hello { }
entity Probe {
  @key id: string
  @input @stale(10m) t: fixed
  smooth: fixed => ema(t, 0.5)
  copy: fixed
  chilly: bool
}
entity Request { }
entity Heater {
  @key id: string
  probe: ref<Probe>
  swept: bool
  ${"global relay list grid message shout sender ref named tag count sum mean loop spawn system sweep circle"
    .split(" ")
    .map((path) => `@output by_${path}: bool = false`)
    .join("\n")}
}
start Probe "p1"
start Probe "p2"
start Heater "h1"
start Heater "h2"
capacity { entities = 8, messages = 16 }
query Probes on Probe
query Heaters on Heater
system judge on Probe from "./systems.ts"
system sweep every 1m from "./systems.ts"

rule tell on Probe "p1" { reading t
  set Shared.cold = t < 5
  send Demand { on = t < 5 } to Heater("h1") }
rule tell2 on Probe "p2" { reading t send Demand { on = t < 5 } to Heater("h2") }
rule all on Probe { reading t
  set copy = t
  send Shout { on = t < 5 } to Heater
  send Hello { } to Heater }
rule mark on Probe { when t < 5
  add Cold
  add 1 to Shared.seen
  once set Map[0, 0] = 1
  spawn Request }
rule chill on Probe with Cold { set chilly = true }
rule relay on World { every 1m
  set Shared.relayed = Shared.cold
  set Shared.a = Shared.b || Shared.cold
  set Shared.b = Shared.a }

rule wire on Heater "h1" { created set probe = Probe("p1") }
rule wire2 on Heater "h2" { created set probe = Probe("p2") }
rule message on Heater { receive Demand as demand set by_message = demand.on }
rule shout on Heater { receive Shout as shout set by_shout = shout.on }
rule sender on Heater { receive Hello set by_sender = Probe(sender).t < 5 }
rule look on Heater { every 1m
  set by_global = Shared.cold
  set by_relay = Shared.relayed
  set by_list = 1 in Shared.seen
  set by_grid = Map[0, 0] == 1
  set by_ref = probe.copy < 5
  set by_named = Probe("p1").smooth < 5
  set by_tag = probe.chilly
  set by_count = count(Probe where t > 25) == 0
  set by_sum = sum(Probe.t) < 5
  set by_mean = mean(Probe.t) < 5
  for each in Probe where each.t < 5 { set by_loop = true }
  set by_spawn = count(Request) > 0
  set by_system = Shared.by_system
  set by_sweep = swept
  set by_circle = Shared.b }`,
  {
    "systems.ts": `import { Heater, Heaters, NONE, ONE, Probe, Probes, Shared } from "orix";
export function judge(probe: Entity): void {
  if (Probe.t.get(probe) < 5 * ONE) Shared.by_system.set(true);
}
export function sweep(): void {
  for (let each = Heaters.first(); each != NONE; each = Heaters.next(each))
    Heater.swept.set(each, Probe.t.get(Probes.first()) < 5 * ONE);
}`,
  },
);

describe("a heater that depends on a probe of another entity", () => {
  /** The paths by which each heater is off, after both probes have reported for a time, and then only those given. */
  function offAfter(...spells) {
    const log = run(plant);
    let minute = 1;
    for (const living of [["p1", "p2"], ...spells]) {
      for (const end = minute + 12; minute < end; minute++)
        for (const entity of living) log.read(minute * MINUTE, { t: 1 }, { entity });
      log.advance(minute * MINUTE - 1);
    }
    const paths = (id) => Object.entries(log.of(id)).filter(([name]) => name.startsWith("by_"));
    const off = (id) => paths(id).flatMap(([name, value]) => (value ? [] : [name.slice(3)]));
    return { h1: off("h1"), h2: off("h2"), paths: paths("h1").length };
  }
  const OF_ANY = "list grid shout sender count sum loop spawn system sweep".split(" ");
  const OF_P1 = "global relay named circle".split(" ");
  const OF_OWN = "message ref tag".split(" ");

  test("runs while the probes live, and again once they are back", () => {
    expect(offAfter()).toEqual({ h1: [], h2: [], paths: 18 });
    expect(offAfter([], ["p1", "p2"])).toEqual({ h1: [], h2: [], paths: 18 });
  });

  test("is off by every path once they are stale", () => {
    const { h1, h2 } = offAfter([]);
    expect([h1.length, h2.length]).toEqual([18, 18]);
  });

  test("minds only the probes that can reach it", () => {
    const sorted = ({ h1, h2 }) => [h1.toSorted(), h2.toSorted()];
    expect(sorted(offAfter(["p2"]))).toEqual([[...OF_ANY, ...OF_P1, ...OF_OWN].sort(), [...OF_ANY, ...OF_P1].sort()]);
    expect(sorted(offAfter(["p1"]))).toEqual([OF_ANY.toSorted(), [...OF_ANY, ...OF_OWN].sort()]);
  });

  test("is off at the very instant of a power cut", () => {
    const log = run(plant);
    for (const entity of ["p1", "p2"]) log.read(MINUTE, { t: 1 }, { entity });
    log.advance(5 * MINUTE);
    const running = () => Object.entries(log.of("h2")).filter(([name, value]) => name.startsWith("by_") && value);
    expect(running()).toHaveLength(18);
    log.world.input(Input.boot, 0, 5 * MINUTE);
    expect(running()).toEqual([]);
  });

  test("is the same on both builds", () => expectBuildsToAgree(plant, [1, 9, 30], 15 * MINUTE));

  test.each([
    ["a global", "rule a on P { reading t set G.x = t }", "rule b on H { when G.x < 5 set heater = true }"],
    ["a message", "rule a on P { when t < 5 send M { } to H }", "rule b on H { receive M set heater = true }"],
    [
      "a tag",
      "rule a on P { when t < 5 add Cold }",
      "rule b on H { when count(P where has(Cold)) > 0 set heater = true }",
    ],
    ["a spawn", "rule a on P { reading t spawn H { x = t } }", "rule b on H { when x < 5 set heater = true }"],
  ])("through %s is refused if the probe's values last for ever", async (_, ...rules) => {
    const text = `namespace t global G { x: fixed } message M { } tag Cold
entity P { @input t: fixed }
entity H { x: fixed, @output heater: bool = false }
${rules.join("\n")}`;
    await expect(compile([{ name: "x.axion", file: "x.axion", text, links: new Map() }])).rejects.toThrow(
      'x.axion:2:19: "t" drives the output "heater", so it must say how long a value lasts. Add @stale(1h)',
    );
  });
});
