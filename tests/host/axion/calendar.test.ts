import fc from "fast-check";
import { expect, test } from "vitest";
import { Input } from "../../../host/world/abi.ts";
import { packFromSource } from "../../packs.ts";
import { EPOCH, HOUR, MINUTE } from "../../worlds.ts";
import { DAY, expectBuildsToAgree, run } from "./running.ts";

const pack = await packFromSource(`namespace test
entity Meter {
  @input power: fixed
  @input other: fixed
  sum_today: fixed => sum(power, per: day)
  cheap_today: fixed => integral(during(22:00, 06:00) ? power : 0, 1h, per: day)
  today: fixed => integral(power, 1h, per: day)
  yesterday: fixed => previous(integral(power, 1h, per: day))
  last_hour: fixed => previous(integral(power, 1h, per: hour))
  peak: fixed => highest(previous(mean(power, per: 15m)))
  top_today: fixed => highest(power, per: day)
  this_week: int64 => count(power, per: week)
  last_month: fixed => previous(integral(power, 1d, per: month))
  cheap: fixed => integral(during(22:00, 06:00) ? power : 0, 1h)
  date: int64 => 1000 * month() + 10 * day_of_month() + weekday()
}
rule morning on Meter { at 06:00 emit "morning" with time_of_day() }
rule small_hours on Meter { at 02:30 emit "small hours" with time_of_day() }
rule midnight on Meter { at 00:00 emit "used" with yesterday }
rule hourly on Meter { when last_hour != 1 alarm "An odd hour" }`);

// Central European Time in 2026: summer is from 29 March to 25 October, both at 01:00 UTC.
const utc = (text) => Date.parse(`2026-${text}Z`) - EPOCH;
const [SPRING, AUTUMN] = [utc("03-29T01:00"), utc("10-25T01:00")];
const zone = (utcMs) => (utcMs - EPOCH >= SPRING && utcMs - EPOCH < AUTUMN ? 2 * HOUR : HOUR);

function steady(from, to) {
  const log = run(pack, { zone });
  log.read(utc(from), { power: 1 });
  log.advance(utc(to));
  return log;
}

test("when the clocks go forward, the day has 23 hours and a skipped time fires as they jump", () => {
  const log = steady("03-27T23:00", "03-29T22:00");
  expect(log.said(/morning/)).toEqual([
    `${utc("03-28T05:00")} morning ${6 * HOUR}`,
    `${utc("03-29T04:00")} morning ${6 * HOUR}`,
  ]);
  expect(log.said(/small/)).toEqual([
    `${utc("03-28T01:30")} small hours ${2.5 * HOUR}`,
    `${SPRING} small hours ${3 * HOUR}`,
  ]);
  expect(log.said(/midnight/).slice(1)).toEqual([`${utc("03-28T23:00")} used 24`, `${utc("03-29T22:00")} used 23`]);
  expect(log.said(/hourly/)).toEqual([]);
});

test("when they go back, the day has 25 hours and a repeated time fires once", () => {
  const log = steady("10-24T22:00", "10-25T23:00");
  expect(log.said(/small/)).toEqual([`${utc("10-25T00:30")} small hours ${2.5 * HOUR}`]);
  expect(log.said(/midnight/).at(-1)).toBe(`${utc("10-25T23:00")} used 25`);
  expect(log.said(/hourly/)).toEqual([]);
  // From midnight to 06:00 with its extra hour, and from 22:00.
  expect(log.of().cheap).toBe("9");
});

test("periods start afresh, and keep the one before", () => {
  const log = run(pack);
  // 31 January 2026 is a Saturday.
  log.read(utc("01-31T23:00"), { power: 8 });
  log.read(utc("01-31T23:20"), { power: 20 });
  log.read(utc("01-31T23:25"), { power: 2 });
  log.read(utc("02-01T03:00"), { power: 1 });
  expect(log.of()).toMatchObject({ today: "6", yesterday: "5.5", peak: "10", top_today: "2", this_week: "4" });
  expect(Number(log.of().last_month)).toBeCloseTo(5.5 / 24, 9);
  log.read(utc("02-02T00:00"), { power: 0.5 });
  expect(log.of()).toMatchObject({ today: "0", yesterday: "27", top_today: "0.5", this_week: "1" });
});

test("a backlog gives the totals that its readings would have on time, and no day's rule acts twice", () => {
  const steps = fc.array(fc.tuple(fc.integer({ min: 1, max: 120 }), fc.nat(9)), {
    minLength: 2,
    maxLength: 150,
    size: "max",
  });
  const property = fc.property(steps, fc.nat(), fc.nat(), fc.nat(59), (list, from, length, wait) => {
    let ms = 29 * DAY;
    const readings = list.map(([minutes, power]) => {
      ms += minutes * MINUTE;
      return [ms, power];
    });
    const first = from % readings.length;
    const arrival = readings[Math.min(first + (length % 150), readings.length - 1)][0] + wait * MINUTE;
    const [onTime, late] = [0, arrival].map((until) => {
      const log = run(pack);
      log.read(29 * DAY, { power: 1 });
      for (const [index, [time, power]] of readings.entries())
        log.read(time, { power }, { arrival: index < first ? time : Math.max(time, until) });
      log.read(Math.max(ms, arrival) + MINUTE, { power: 0 });
      // The peak also saw the periods as they stood before the backlog came.
      const result = [{ ...log.of(), peak: 0 }, log.said(/morning/)];
      log.world.dispose();
      return result;
    });
    expect(late).toEqual(onTime);
  });
  fc.assert(property, { seed: 6, numRuns: 60 });
});

test("a late reading of another field leaves a period as it is", () => {
  const log = run(pack);
  log.read(5 * DAY, { power: 2 });
  log.read(5 * DAY + HOUR, { power: 3 });
  log.read(DAY, { other: 1 }, { arrival: 5 * DAY + 2 * HOUR });
  log.read(5 * DAY + 3 * HOUR, { power: 4 });
  expect(log.of()).toMatchObject({ today: "8", sum_today: "9", last_hour: "3" });
});

test("the date is JavaScript's", () => {
  const log = run(pack);
  log.read(0, { power: 1 });
  const days = fc.oneof(
    fc.integer({ min: -30_000, max: 200_000 }),
    fc.constantFrom(11_016, 11_017, 47_540, 47_541, -1, 0),
  );
  fc.assert(
    fc.property(days, (day) => {
      const date = new Date(day * DAY + 5 * HOUR);
      log.recorder.setClock(date.getTime());
      expect(log.of().date).toBe(
        `${1000 * (date.getUTCMonth() + 1) + 10 * date.getUTCDate() + (date.getUTCDay() || 7)}`,
      );
    }),
    { seed: 4, numRuns: 300 },
  );
});

test("with no clock nothing is due, and a wrong clock that is put right freezes nothing", () => {
  const log = run(pack);
  log.read(HOUR, { power: 1 });
  log.world.input(Input.boot, 0, HOUR);
  expect(log.of().date).toBeNull();
  log.world.input(Input.advance, 0, 3 * DAY);
  expect(log.said(/morning/)).toEqual([]);
  log.recorder.setClock(EPOCH + 5000 * DAY, 3 * DAY);
  log.recorder.setClock(EPOCH + 3 * DAY + MINUTE, 3 * DAY + MINUTE);
  log.advance(5 * DAY);
  expect(log.said(/morning/)).toEqual([
    // The rule of 02:30 was missed too, and goes first.
    `${3 * DAY + 1} morning 1`,
    `${3 * DAY + 6 * HOUR} morning ${6 * HOUR}`,
    `${4 * DAY + 6 * HOUR} morning ${6 * HOUR}`,
  ]);
});

test("a device makes the same frames", () => expectBuildsToAgree(pack, [0, 1, 2, 30], 8 * HOUR));
