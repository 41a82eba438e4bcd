// What a site could have known, and when. It follows from the record of a run and from the documented limits, and
// nothing here or in the checks calls the product.

import { isIn, MINUTE } from "./plant.ts";

/** An alarm is due within this much connected time of its evidence. A shorter absence does not count as blindness. */
export const GRACE_MS = 2 * MINUTE;

/** A clock that is ahead by more than the first, or steadily behind by more than the second, is not believed. */
export const AHEAD_MS_MAX = MINUTE;
export const LAG_MS_MAX = 15 * MINUTE;

/** A clock that has been put right is believed again after so many prompt readings. */
const READINGS_TO_BELIEVE = 3;

export const overlaps = (a, b) => a.fromMs <= b.toMs && b.fromMs <= a.toMs;

/** By when the site has been connected for GRACE_MS on end, after `atMs`. */
export function dueAfter({ absences }, atMs) {
  let fromMs = atMs;
  for (const absence of absences) if (overlaps(absence, { fromMs, toMs: fromMs + GRACE_MS })) fromMs = absence.toMs;
  return fromMs + GRACE_MS;
}

/** When the site has been connected for `forMs` in all, since `fromMs`. */
export function afterConnected({ absences }, fromMs, forMs) {
  let endMs = fromMs + forMs;
  for (const each of absences)
    if (each.toMs > fromMs && each.fromMs < endMs) endMs += each.toMs - Math.max(each.fromMs, fromMs);
  return endMs;
}

export const gatewayErrorAt = ({ clockSteps }, atMs) => clockSteps.findLast((step) => step.atMs <= atMs)?.errorMs ?? 0;

export const wasGatewayWrong = (run, span) =>
  gatewayErrorAt(run, span.fromMs) !== 0 || run.clockSteps.some(({ atMs }) => span.fromMs <= atMs && atMs <= span.toMs);

/** A gateway whose clock was stepped while it was down cannot know how long the sample has waited. */
const wasSteppedWhileDown = ({ clockSteps, downtimes }, { sentMs, arrivalMs }) =>
  downtimes.some(
    (each) => overlaps(each, { fromMs: sentMs, toMs: arrivalMs }) && clockSteps.some(({ atMs }) => isIn(each, atMs)),
  );

/** How far the sample's own time is ahead of when it was taken, by the gateway's clock. */
export const skewOf = (run, sample) => sample.claimedMs - sample.takenMs - gatewayErrorAt(run, sample.arrivalMs);

/** Whether the time in a sample that has arrived is one that the design says not to believe. */
export function isSuspect(run, { trouble, times }, sample) {
  const errorMs = sample.claimedMs - sample.takenMs;
  if (wasGatewayWrong(run, { fromMs: sample.takenMs, toMs: sample.arrivalMs })) return true;
  if (trouble.kind === "late") return times !== "trusted" && sample.sentMs - sample.takenMs > LAG_MS_MAX;
  return trouble.kind === "slow" ? errorMs < -LAG_MS_MAX : errorMs < 0 || errorMs > AHEAD_MS_MAX;
}

/**
 * Gives each sample its `fate`:
 * seen: the site has it, and can tell when it was taken. undated: it waited in the broker, with no time to believe.
 * dropped: the broker's queue was full, or it had no session. lost: it went at QoS 0 while the site was away.
 * silent: the probe was dead, or the sample was sent only as backfill, which does not reach the rules.
 */
export function markFates(run, sensor) {
  let doubts = 0;
  let promptErrorMs;
  // If the newer sample that went before it was dropped, the site cannot know that it is backfill.
  const isBackfill = ({ isBackfill, takenMs, arrivalMs = Infinity }) =>
    isBackfill &&
    sensor.samples.some((each) => !each.isBackfill && each.takenMs > takenMs && each.arrivalMs <= arrivalMs);
  for (const sample of sensor.samples) {
    if (sample.isDead || isBackfill(sample) || sample.sentMs === undefined) sample.fate = "silent";
    else if (sample.arrivalMs === undefined) sample.fate = sample.isDropped ? "dropped" : "lost";
    else {
      const hasWaited = sample.arrivalMs - sample.sentMs > GRACE_MS;
      const isTimeless = sensor.trouble.isUntimed || sensor.times === "arrival";
      const isWrong = isSuspect(run, sensor, sample);
      if (isTimeless || isWrong || (hasWaited && wasSteppedWhileDown(run, sample))) doubts = READINGS_TO_BELIEVE;
      // A clock that is off by as much as before the queue still spaces the readings in it.
      sample.isMistimed = isTimeless || (isWrong && sample.claimedMs - sample.takenMs !== promptErrorMs);
      if (!hasWaited) promptErrorMs = sample.claimedMs - sample.takenMs;
      sample.isDoubted = doubts > 0;
      sample.fate = hasWaited && sample.isDoubted ? "undated" : "seen";
      if (!hasWaited) doubts--;
    }
  }
}

/** The longest runs of neighbours that pass the test, each with the items that come `before` and `after` it. */
export function runsOf(items, test) {
  const runs = [];
  for (const [i, item] of items.entries()) {
    if (!test(item)) continue;
    if (i === 0 || !test(items[i - 1])) runs.push({ items: [], before: items[i - 1] });
    runs.at(-1).items.push(item);
    runs.at(-1).after = items[i + 1];
  }
  return runs;
}

/** The samples that reached the site for its rules. */
export const receivedOf = ({ samples }) => samples.filter(({ fate }) => fate === "seen" || fate === "undated");

/** Each time that an alarm was on: `{ rule, entity, fromMs, toMs }`, by when its events were heard. */
export function episodesOf(events) {
  const episodes = [];
  for (const { log, entity, rule, kind, heardMs } of events) {
    const key = `${log} ${entity} ${rule}`;
    if (kind === "raised") episodes.push({ key, entity, rule, fromMs: heardMs, toMs: Infinity });
    else Object.assign(episodes.findLast((each) => each.key === key) ?? {}, { toMs: heardMs });
  }
  return episodes;
}
