import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Input } from "../../../host/world/abi.ts";
import { entityAt } from "../../../host/world/cells.ts";
import { EPOCH, fridgePack, HOUR, MINUTE, startWorld } from "../../worlds.ts";

const fridge = await fridgePack();

describe("timers", () => {
  test("an alarm is raised at the instant when its condition has held, between readings", () => {
    const log = startWorld(fridge);
    log.read(0, { temperature: 9 });
    log.read(40 * MINUTE, { temperature: 7.6 });
    log.read(50 * MINUTE, { temperature: 7.5 });
    expect(log.events()).toEqual(["15 a too_warm raised", "50 a too_warm cleared"]);
  });

  test("those due at an instant fire after every reading at it", () => {
    const log = startWorld(fridge);
    log.read(0, { temperature: 9 });
    log.read(15 * MINUTE, { temperature: 9 });
    log.read(15 * MINUTE, { temperature: 5 });
    log.read(75 * MINUTE, { temperature: 5 });
    log.advance(135 * MINUTE - 1);
    expect(log.events()).toEqual([]);
    log.advance(135 * MINUTE);
    expect(log.events()).toEqual(["135 a no_data raised"]);
  });

  test("an idle year takes no ticks but its deadlines", () => {
    const log = startWorld(fridge);
    log.read(0, { temperature: 4 });
    expect(log.world.nextWakeMs()).toBe(HOUR);
    log.advance(365 * 24 * HOUR);
    expect(log.world.nextWakeMs()).toBeUndefined();
  });

  test("a stepped clock neither fires nor freezes one", () => {
    const log = startWorld(fridge);
    log.read(0, { temperature: 9 });
    log.recorder.setClock(EPOCH + 999 * HOUR, 5 * MINUTE);
    log.recorder.setClock(EPOCH - 999 * HOUR, 10 * MINUTE);
    log.world.input(Input.advance, 0, 20 * MINUTE);
    expect(log.events()).toEqual(["15 a too_warm raised"]);
  });

  test("those of one instant fire in the order in which they were set", () => {
    const log = startWorld(fridge);
    for (const entity of ["a", "b", "c"]) log.read(0, { temperature: 4 }, { entity });
    for (const entity of ["c", "a", "b"]) log.read(MINUTE, { temperature: 4 }, { entity });
    log.advance(2 * HOUR);
    expect(log.events()).toEqual(["61 c no_data raised", "61 a no_data raised", "61 b no_data raised"]);
  });

  test("many entities give the alarms that each would alone, in time order", () => {
    const row = fc.tuple(fc.integer({ min: 0, max: 25 }), fc.nat(20), fc.constantFrom(4, 7.5, 7.8, 8, 9));
    const property = fc.property(fc.array(row, { minLength: 1, maxLength: 150 }), (rows) => {
      const log = startWorld(fridge, { frameBytes: 40 });
      const series = new Map();
      let now = 0;
      for (const [step, id, temperature] of rows) {
        now += step;
        log.read(now * MINUTE, { temperature }, { entity: `e${id}` });
        series.set(`e${id}`, [...(series.get(`e${id}`) ?? []), [now, temperature]]);
      }
      log.advance((now + 100) * MINUTE);
      const found = log.events();
      const times = found.map((event) => Number.parseInt(event, 10));
      expect(times).toEqual(times.toSorted((a, b) => a - b));
      expect(found.toSorted()).toEqual([...series].flatMap(([id, values]) => expectedAlarms(id, values)).sort());
      log.world.dispose();
    });
    fc.assert(property, { seed: 1, numRuns: 150 });
  });
});

/** The fridge's rules, worked reading by reading, in minutes. */
function expectedAlarms(id, values) {
  const events = [];
  let since;
  let isWarm = false;
  for (const [i, [time, temperature]] of values.entries()) {
    const next = values[i + 1]?.[0] ?? Number.POSITIVE_INFINITY;
    since = temperature > 8 ? (since ?? time) : undefined;
    if (isWarm && temperature <= 7.5) events.push(`${time} ${id} too_warm cleared`);
    isWarm &&= temperature > 7.5;
    if (!isWarm && since + 15 < next) {
      events.push(`${since + 15} ${id} too_warm raised`);
      isWarm = true;
    }
    if (time + 60 < next) events.push(`${time + 60} ${id} no_data raised`);
    if (time + 60 < next && values[i + 1]) events.push(`${next} ${id} no_data cleared`);
  }
  return events;
}

describe("late readings", () => {
  const backlog = (log, temperatures) => {
    for (const [i, temperature] of temperatures.entries()) {
      log.read((10 + 10 * i) * MINUTE, { temperature }, { arrival: 120 * MINUTE + i });
    }
  };

  test("an excursion in a backlog is found, with both its times", () => {
    const log = startWorld(fridge);
    log.read(0, { temperature: 4 });
    backlog(log, [4, 9, 9, 4]);
    const minutes = (ms) => (120 * MINUTE + ms) / MINUTE;
    expect(log.events()).toEqual([
      "60 a no_data raised",
      "60/120 a no_data cleared",
      `35/${minutes(3)} a too_warm raised`,
      `40/${minutes(3)} a too_warm cleared`,
    ]);
  });

  test("a blip in a backlog is not taken for an excursion", () => {
    const log = startWorld(fridge);
    backlog(log, [9, 4]);
    expect(log.events()).toEqual([]);
  });

  test("a value older than the latest is unseen by rules", () => {
    const log = startWorld(fridge);
    log.read(30 * MINUTE, { temperature: 4 });
    log.read(0, { temperature: 20 }, { arrival: 31 * MINUTE });
    log.advance(HOUR);
    expect([log.events(), log.state().a.warmest, log.recorder.readings]).toEqual([[], "4", 1]);
  });

  test("a late reading of another field does not take back a silence", () => {
    const log = startWorld(fridge);
    log.read(0, { temperature: 4 });
    log.read(30 * MINUTE, { "door.open": false }, { arrival: 90 * MINUTE });
    expect(log.events()).toEqual(["60 a no_data raised"]);
  });
});

describe("entities", () => {
  const spawn = ({ world }) => world.handleOf(entityAt(world.input(Input.spawn, 0, 0, 1), 0));

  test("freed slots are reused first in, first out, under a new generation", () => {
    const log = startWorld(fridge, { capacity: 4 });
    expect([spawn(log), spawn(log), spawn(log)]).toEqual([0x001, 0x101, 0x201]);
    for (const index of [2, 0, 2]) log.world.input(Input.destroy, index, 0);
    expect([spawn(log), spawn(log), spawn(log)]).toEqual([0x202, 0x002, 0x301]);
    spawn(log);
    expect(log.events()).toEqual(["0  null no-room"]);
  });

  test("a generation wraps from 255 to 1", () => {
    const log = startWorld(fridge);
    const generations = Array.from({ length: 256 }, () => {
      const handle = spawn(log);
      log.world.input(Input.destroy, 0, 0);
      return handle;
    });
    expect(generations.slice(-2)).toEqual([255, 1]);
  });

  test("one can have settings of its own", () => {
    const log = startWorld(fridge);
    for (const entity of ["a", "b"]) log.read(0, { temperature: 6 }, { entity });
    log.recorder.roster.configure(1, 0, 5n << 32n, 0);
    log.advance(20 * MINUTE);
    expect(log.events()).toEqual(["15 b too_warm raised"]);
  });

  test("a name past the key's capacity is refused", () => {
    expect(() => startWorld(fridge).read(0, { temperature: 4 }, { entity: "x".repeat(200) })).toThrow(/@capacity/);
  });
});

test("the state's encoding does not depend on the capacity", () => {
  const [small, large] = [2, 50].map((capacity) => {
    const log = startWorld(fridge, { capacity });
    for (const entity of ["a", "b"]) log.read(MINUTE, { temperature: 9.25 }, { entity });
    return log.world.state();
  });
  expect(small).toEqual(large);
});

test("an input from the past is refused, and changes nothing", () => {
  const log = startWorld(fridge);
  log.read(HOUR, { temperature: 4 });
  const before = log.world.state();
  expect(() => log.world.input(Input.advance, 0, MINUTE)).toThrow(/earlier/);
  expect(log.world.state()).toEqual(before);
});
