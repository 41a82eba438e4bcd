// A comparison of a window's mean changes at its true millisecond, with no reading.

import { expect, test } from "vitest";
import { randomFrom } from "../../assembly/device/rig.ts";
import { packFromSource } from "../../packs.ts";
import { HOUR, MINUTE } from "../../worlds.ts";
import { DAY, run } from "./running.ts";

const pack = await packFromSource(`namespace test
entity Room {
  @input x: fixed
  @input wait: duration
}
rule daily on Room { when mean(x, 24h) > 8 alarm "daily" }
rule above on Room { when x - mean(x, 24h) > 4 alarm "above" }
rule offset on Room { when mean(x, 24h) - 2 > 6 alarm "offset" }
rule waits on Room { when mean(wait, 1h) >= 1m alarm "waits" }
rule short on Room { when mean(x, 1s, gap: 300ms, capacity: 16) > 8 alarm "short" }`);

test("a day's mean passes its bound when arithmetic says, alone or with other terms", () => {
  const log = run(pack);
  log.read(0, { x: 4 });
  log.read(2 * DAY, { x: 11 });
  log.advance(4 * DAY);
  // 4 + 7s is 8 when s is 4/7 of the window, and 11 - 4 when it is 3/7.
  const after = (sevenths) => 2 * DAY + Math.ceil((sevenths * DAY) / 7);
  expect([log.said(/daily/), log.said(/offset/)]).toEqual([[`${after(4)} raised`], [`${after(4)} raised`]]);
  expect(log.said(/above/)).toEqual([`${2 * DAY} raised`, `${after(3)} cleared`]);
});

test("so does a mean of durations, which is rounded to the millisecond", () => {
  const log = run(pack);
  log.read(0, { wait: 0 });
  log.read(2 * HOUR, { wait: 7 * MINUTE });
  log.advance(4 * HOUR);
  expect(log.said(/waits/)).toEqual([`${2 * HOUR + Math.ceil(((MINUTE - 0.5) * HOUR) / (7 * MINUTE))} raised`]);
});

test.each([1, 2, 3])("with gaps and changes that share a step, no millisecond is missed (seed %d)", (seed) => {
  const random = randomFrom(seed);
  const log = run(pack);
  // The value in each ms, and the alarm as docs/language.md defines it.
  const values = [];
  const steps = [];
  const expected = [];
  let isOn = false;
  for (let count = 0; count < 150; count++) {
    const x = random(17);
    log.read(values.length, { x });
    for (let ms = 0, length = 1 + random(random(3) ? 100 : 600); ms < length; ms++) {
      const now = values.push(ms < 300 ? x : undefined) - 1;
      // A spell of absence becomes a change only once it is over.
      const gap =
        ms === 0 && now > 0 && values[now - 1] === undefined
          ? values.findLastIndex((v, i) => i < now && v !== undefined) + 1
          : -1;
      for (const change of [...(gap < 0 ? [] : [gap]), ...(ms === 0 && x !== values[now - 1] ? [now] : [])]) {
        if (steps.length === 0 || 16 * (change - steps.at(-1).first) >= 1000) steps.push({ first: change });
        steps.at(-1).last = change;
      }
      const start = steps.find(({ first, last }) => first <= now - 1000 && last > now - 1000)?.first ?? now - 1000;
      const counted = values.slice(Math.max(start, 0), now).filter((value) => value !== undefined);
      const isAbove = counted.length ? counted.reduce((sum, value) => sum + value) > 8 * counted.length : x > 8;
      if (isAbove !== isOn) expected.push(`${now} ${isAbove ? "raised" : "cleared"}`);
      isOn = isAbove;
    }
  }
  log.advance(values.length - 1);
  expect(expected.length).toBeGreaterThan(5);
  expect(log.said(/short/)).toEqual(expected);
});
