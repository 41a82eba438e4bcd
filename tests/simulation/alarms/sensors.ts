// Sensors that measure a fridge and publish what they measured, each with its own trouble.
// A sensor keeps a record of each sample and of what became of it, which is all that the checks know of it.

import { START_UTC_MS } from "../time.ts";
import { HOUR, isIn, MINUTE, newSpan, STORM_MS } from "./plant.ts";

const DAY = 24 * HOUR;

/** Either from the start or from some moment on, and until it is put right. */
const faultSpan = (time) => ({ ...newSpan(time, [10, 60, 180, 600]), ...(time.random.chance(0.3) && { fromMs: 0 }) });

function offsetClock(time, offsetsMs, span = faultSpan(time)) {
  const offsetMs = time.pick(offsetsMs);
  return { span, detail: `by ${Math.abs(offsetMs) / MINUTE} min`, errorAt: () => offsetMs };
}

/**
 * Each gives `span`, in which the trouble lasts, and some of:
 * `errorAt(ms)`: how far its clock is ahead then. `sendAt(ms)`: when it sends a sample that it takes then.
 * `isBackfill`: it sends what it has kept only after its next live sample. `archiveAgeMs`: it sends old, warm samples.
 */
const TROUBLES = {
  sound: () => ({}),
  untimed: () => ({ isUntimed: true }),
  frozen(time) {
    const span = faultSpan(time);
    return { span, errorAt: (atMs) => span.fromMs - atMs };
  },
  "stepped back": (time) => offsetClock(time, [-5 * MINUTE, -50 * MINUTE, -DAY], newSpan(time, [10, 60, 180, 600])),
  slow: (time) =>
    offsetClock(time, [-3 * MINUTE, -10 * MINUTE, -20 * MINUTE, -2 * HOUR], { ...faultSpan(time), fromMs: 0 }),
  ahead: (time) => offsetClock(time, [30_000, 10 * MINUTE, 2 * HOUR, 400 * DAY]),
  "never set"(time) {
    const [span, year] = [faultSpan(time), time.pick([1970, 2000])];
    return { span, detail: `in ${year}`, errorAt: () => Date.UTC(year, 0, 1) - START_UTC_MS - span.fromMs };
  },
  logger(time) {
    const everyMs = time.pick([10, 25, 45]) * MINUTE;
    const sendAt = (atMs) => Math.ceil(atMs / everyMs) * everyMs;
    return { span: { fromMs: 0, toMs: Infinity }, detail: `each ${everyMs / MINUTE} min`, sendAt };
  },
  late(time) {
    const lagMs = time.pick([5, 25]) * MINUTE;
    return { span: { fromMs: 0, toMs: Infinity }, detail: `by ${lagMs / MINUTE} min`, sendAt: (atMs) => atMs + lagMs };
  },
  backlog(time) {
    const span = newSpan(time, [20, 50, 150]);
    return { span, sendAt: () => span.toMs };
  },
  backfill: (time) => ({ ...TROUBLES.backlog(time), isBackfill: true }),
  archive(time) {
    const archiveAgeMs = time.pick([DAY, 400 * DAY]);
    return { span: newSpan(time, [30], 20 * MINUTE), detail: `of ${archiveAgeMs / DAY} days ago`, archiveAgeMs };
  },
};

export const SENSOR_TROUBLES = Object.keys(TROUBLES);

function planSensor(time, fridge, troubles) {
  const { random, pick } = time;
  const kind = pick(troubles);
  const trouble = { kind, ...TROUBLES[kind](time) };
  const isBatching = trouble.sendAt !== undefined;
  // What the manual tells the owner of such a sensor to set, which only some do.
  const advised = isBatching ? "trusted" : trouble.errorAt && "arrival";
  const times = random.chance(0.2) ? advised : undefined;
  const hasUsefulTime = !trouble.isUntimed && kind !== "frozen" && times !== "arrival";
  return {
    ...{ times, name: fridge.name, fridge, trouble, samples: [], archive: [] },
    periodMs: pick([1, 3, 5, 5, 5]) * MINUTE,
    qos: isBatching || random.chance(0.85) ? 1 : 0,
    retainChance: pick([0, 0, 0.1, 1]),
    sendsLists: random.chance(0.5),
    repeatChance: pick([0, 0, 0.1]),
    /** Without noise, a fridge at rest gives the same value each time. */
    noiseTenths: pick([1, 4, 4]),
    death: random.chance(0.3) ? newSpan(time, [30, 55, 90, 180, 600]) : undefined,
    /** A bridge goes on sending a dead probe's last message. Only its time can tell that from a live one. */
    isCached: hasUsefulTime && !isBatching && random.chance(0.4),
  };
}

/** It has one of the `troubles`, and samples until `endMs`. */
export function newSensor(time, fridge, { broker, troubles, endMs }) {
  const { random } = time;
  const sensor = planSensor(time, fridge, troubles);
  const { trouble, samples, periodMs, qos } = sensor;
  const kept = [];
  let resend;

  function publish(batch) {
    const rows = batch.map(({ degrees, claimedMs }) => ({
      temperature: degrees,
      time: trouble.isUntimed ? undefined : new Date(START_UTC_MS + claimedMs).toISOString(),
    }));
    function onDelivery(isRetained) {
      for (const sample of batch) {
        sample.arrivalMs ??= time.nowMs;
        // A retained copy may rightly be taken for old, and the first other copy then for new.
        if (!isRetained) sample.unretainedMs ??= time.nowMs;
      }
    }
    function onDrop() {
      for (const sample of batch) sample.isDropped = true;
    }
    for (const sample of batch) sample.sentMs = time.nowMs;
    const text = JSON.stringify(rows.length > 1 ? rows : rows[0]);
    const retain = random.chance(sensor.retainChance);
    resend = () => broker.publish(`sensors/${sensor.name}`, text, { qos, retain, onDelivery, onDrop });
    resend();
    if (time.strikes(sensor.repeatChance)) resend();
  }

  function upload(batch) {
    if (sensor.sendsLists && batch.length) publish(batch);
    else for (const sample of batch) publish([sample]);
  }

  const newSample = (takenMs, degrees, more) => ({ takenMs, claimedMs: takenMs, degrees, ...more });

  function sendArchive() {
    const firstMs = time.nowMs - trouble.archiveAgeMs;
    sensor.archive = Array.from({ length: 30 }, (_, i) => newSample(firstMs + i * periodMs, 25 + (i % 3)));
    upload(sensor.archive);
  }

  function measure() {
    const { nowMs } = time;
    if (nowMs + periodMs < endMs) time.after(periodMs + random.below(200), measure);
    const isTroubled = isIn(trouble.span, nowMs);
    const degrees = (10 * fridge.degreesAt(nowMs) + random.below(sensor.noiseTenths)) / 10;
    const sample = newSample(nowMs, degrees, { isDead: isIn(sensor.death, nowMs) });
    samples.push(sample);
    if (sample.isDead) return void (sensor.isCached && resend?.());
    if (isTroubled && trouble.errorAt) sample.claimedMs += trouble.errorAt(nowMs);
    if (isTroubled && trouble.sendAt) {
      const dueMs = trouble.sendAt(nowMs);
      kept.push(Object.assign(sample, { dueMs, isBackfill: trouble.isBackfill }));
      if (trouble.span.toMs > STORM_MS) time.after(dueMs - nowMs, () => upload(takeKept(dueMs)));
      return;
    }
    if (!trouble.isBackfill) upload(takeKept(nowMs));
    publish([sample]);
    upload(takeKept(nowMs));
    if (isTroubled && trouble.archiveAgeMs && !isIn(trouble.span, samples.at(-2).takenMs)) sendArchive();
  }

  const takeKept = (atMs) => kept.splice(0, kept.findLastIndex(({ dueMs }) => dueMs <= atMs) + 1);

  time.after(5000 + random.below(periodMs), measure);
  return sensor;
}
