// No incident is missed: every real excursion raises its alarm, or one that says why the site could not see it.
// A silent probe, a bad clock, a lost broker, dropped messages and a silent gateway must each raise theirs.

import { afterConnected, dueAfter, GRACE_MS, isSuspect, overlaps, receivedOf, runsOf } from "./evidence.ts";
import { isIn, MINUTE, RULES } from "./plant.ts";
import { HEARTBEAT_MS } from "./sites.ts";
import { clockOf, spanOf } from "./timeline.ts";

const isWarm = ({ degrees }) => degrees > RULES.high;

/** From the first sample to the last. A sample may be up to GRACE_MS late, and still count as prompt. */
const isLongEnough = (samples) => samples.at(-1)?.takenMs - samples[0]?.takenMs >= RULES.delayMs + GRACE_MS;

/** With no time to believe, a copy that was only retained may rightly be taken for an old one. */
const wasQueued = ({ fate, arrivalMs, unretainedMs }) => fate === "undated" && unretainedMs < arrivalMs + 10_000;

/** A site may as well use times that are right or steadily off, and then sees that so few samples prove nothing. */
const mayBeLong = (undated) => undated.some(({ isMistimed }) => isMistimed) || isLongEnough(undated);

const wasOn = (episodes, rule, span, entity = undefined) =>
  episodes.some((each) => each.rule === rule && (entity ?? each.entity) === each.entity && overlaps(each, span));

function absenceExcuse(run, atMs) {
  const absence = run.absences.find((each) => overlaps(each, { fromMs: atMs, toMs: atMs + 1000 }));
  if (!absence) return undefined;
  const span = { fromMs: absence.fromMs, toMs: dueAfter(run, absence.toMs) };
  if (wasOn(run.gatewayAlarms, "broker_lost", span)) return "the broker was lost";
  if (wasOn(run.hubAlarms, "overdue", span)) return "the gateway was overdue";
  // The design makes the gateway's own downtime a gap in its log, and no alarm.
  return run.gaps.some((gap) => overlaps(gap, absence)) ? "the log has a gap" : undefined;
}

/** A broker says only once that it has lost a session. Whether the gateway crashed before it could store that. */
function wasForgotten(run, droppedMs) {
  const absence = run.absences.find((each) => overlaps(each, { fromMs: droppedMs, toMs: droppedMs }));
  const span = absence && { fromMs: absence.toMs, toMs: absence.toMs + 10_000 };
  return (
    run.cuts.some((cut) => cut.kind === "broker restart" && span && overlaps(cut, absence)) &&
    run.downtimes.some(({ fromMs }) => isIn(span, fromMs))
  );
}

/** Why the site could not see this sample, if it has said so. */
function excuseFor(run, sensor, sample) {
  if (sample.fate === "dropped") {
    const next = sensor.samples.find(({ sentMs, arrivalMs }) => sentMs > sample.sentMs && arrivalMs);
    const span = { fromMs: sample.sentMs, toMs: dueAfter(run, next?.arrivalMs ?? run.endMs) };
    if (wasOn(run.gatewayAlarms, "possible_loss", span)) return "messages were dropped";
    return wasForgotten(run, sample.sentMs) ? absenceExcuse(run, sample.sentMs) : undefined;
  }
  if (sample.fate !== "silent") return absenceExcuse(run, sample.sentMs);
  const silence = silencesOf(run, sensor).find(
    ({ fromMs, toMs }) => fromMs <= sample.takenMs && sample.takenMs <= toMs,
  );
  if (wasOn(run.gatewayAlarms, "no_data", { ...silence, toMs: dueAfter(run, silence.heardMs) }, sensor.name))
    return "the probe was silent";
  if (silence.toMs - silence.fromMs < RULES.silenceMs + GRACE_MS) return "the pack allows so short a silence";
  const absence = run.absences.find((each) => overlaps(each, silence) && each.toMs - each.fromMs > GRACE_MS);
  return absence && absenceExcuse(run, absence.fromMs);
}

/** The spans in which a sensor measured nothing for the rules. */
function silencesOf(run, { samples }) {
  return runsOf(samples, ({ fate }) => fate === "silent").map(({ before, after }) => ({
    fromMs: before?.takenMs ?? 0,
    toMs: after?.takenMs ?? run.endMs,
    heardMs: after?.arrivalMs ?? after?.sentMs ?? run.endMs,
  }));
}

function checkExcursions(run, sensor, { fail, count }) {
  const raised = run.gatewayAlarms.filter(({ rule, entity }) => rule === "too_warm" && entity === sensor.name);
  const warmRuns = runsOf(receivedOf(sensor), isWarm);
  /** By alarm: the sample that proved the last excursion which it told of. */
  const answers = new Map();
  for (const excursion of sensor.fridge.excursions) {
    const samples = sensor.samples.filter(({ takenMs }) => isIn(excursion, takenMs));
    if (!isLongEnough(samples)) continue;
    const what = `${sensor.name} was too warm ${spanOf(excursion)}`;
    const seen = runsOf(samples, ({ fate }) => fate === "seen").find(({ items }) => isLongEnough(items))?.items;
    const proof = seen?.find((_, i) => isLongEnough(seen.slice(0, i + 1)));
    const shown = proof ?? samples.findLast(({ fate }) => fate === "seen" || fate === "undated");
    const warm = warmRuns.find(({ items }) => items.includes(shown));
    const dueMs = warm && dueAfter(run, shown.arrivalMs);
    const isNew = (alarm) => !answers.has(alarm) && warm.items[0].arrivalMs <= alarm.fromMs && alarm.fromMs <= dueMs;
    // One that is still on does for this excursion too, unless the site has seen the fridge cold since.
    const isStillOn = (alarm) =>
      isIn(alarm, shown.arrivalMs) &&
      !sensor.samples.some(
        (each) =>
          each.fate === "seen" &&
          !isWarm(each) &&
          each.takenMs < shown.takenMs &&
          (answers.has(alarm) ? each.takenMs > answers.get(alarm).takenMs : each.arrivalMs > alarm.fromMs),
      );
    const isSameRun = (alarm) => warm.items.includes(answers.get(alarm));
    // An upload whose times are in doubt is treated as a queue is.
    const isToldInstead = ({ arrivalMs }) =>
      sensor.samples.some((each) => each.isDoubted && each.arrivalMs === arrivalMs) &&
      wasOn(run.gatewayAlarms, "possible_excursion", { fromMs: arrivalMs, toMs: dueMs }, sensor.name);
    const alarm = warm && (raised.find(isSameRun) ?? raised.find(isNew) ?? raised.find(isStillOn));
    if (alarm) {
      if (proof) answers.set(alarm, proof);
      count("excursions that raised their alarm");
    } else if (proof && !isToldInstead(proof))
      fail(`${what}, and the site could see that, but no too_warm came by ${clockOf(dueMs)}.`);
    else if (proof) count("excursions in a queue with no times, that were told");
    else if (mayBeLong(samples.filter(wasQueued))) {
      // The site has had a warm value, so that it was away is no excuse.
      const undated = samples.filter(wasQueued);
      const span = { fromMs: undated[0].arrivalMs, toMs: dueAfter(run, undated.at(-1).arrivalMs) };
      const isTold = ["possible_excursion", "too_warm"].some((rule) =>
        wasOn(run.gatewayAlarms, rule, span, sensor.name),
      );
      if (isTold) count("excursions in a queue with no times, that were told");
      else fail(`${what}. The site had warm samples of it from the broker's queue, and told nobody.`);
    } else {
      const unseen = samples.filter(({ fate }) => fate !== "seen");
      const excuses = unseen.map((sample) => excuseFor(run, sensor, sample));
      const bare = unseen[excuses.indexOf(undefined)];
      if (bare) fail(`${what}. Its sample of ${clockOf(bare.takenMs)} was ${bare.fate}, and no alarm says so.`);
      else count(`excursions unseen, as ${excuses[0]}`);
    }
  }
}

function checkSilences(run, sensor, { fail, count }) {
  const arrivals = [
    0,
    ...receivedOf(sensor).flatMap(({ arrivalMs, unretainedMs }) => [arrivalMs, unretainedMs ?? arrivalMs]),
    run.endMs,
  ].sort((a, b) => a - b);
  for (const [i, fromMs] of arrivals.slice(0, -1).entries()) {
    let toMs = dueAfter(run, afterConnected(run, fromMs, RULES.silenceMs));
    // An idle gateway saves that it is running about every GRACE_MS, so each crash may leave that much uncounted.
    for (const downtime of run.downtimes)
      if (fromMs <= downtime.fromMs && downtime.fromMs <= toMs)
        toMs = dueAfter(run, afterConnected(run, toMs - GRACE_MS, GRACE_MS));
    if (arrivals[i + 1] <= toMs) continue;
    if (wasOn(run.gatewayAlarms, "no_data", { fromMs: toMs, toMs }, sensor.name)) count("silences that raised no_data");
    else
      fail(`Nothing new came from ${sensor.name} after ${clockOf(fromMs)}, but no_data was off at ${clockOf(toMs)}.`);
  }
}

/** Of the clocks that the design names: frozen while values change, far back, and steadily slow. */
function checkClock(run, sensor, { fail, count }) {
  if (sensor.times || !["frozen", "stepped back", "slow", "late"].includes(sensor.trouble.kind)) return;
  const isTelling = (sample) =>
    sample.fate === "seen" &&
    sample.arrivalMs - sample.sentMs < GRACE_MS &&
    sample.sentMs - sample.claimedMs > 16 * MINUTE &&
    isSuspect({ clockSteps: [] }, sensor, sample);
  for (const { items } of runsOf(sensor.samples, isTelling)) {
    const changes = items.filter((sample, i) => sample.degrees !== items[i - 1]?.degrees);
    const proof = changes.find(({ takenMs }, i) => i >= 5 && takenMs > changes[0].takenMs + 20 * MINUTE);
    if (!proof || run.clockSteps.some(({ atMs }) => atMs < proof.arrivalMs)) continue;
    const span = { fromMs: items[0].arrivalMs, toMs: dueAfter(run, proof.arrivalMs) };
    const isTold = wasOn(run.gatewayAlarms, "sensor_clock", span, sensor.name);
    if (isTold || wasOn(run.gatewayAlarms, "gateway_clock", span)) count("bad clocks that raised an alarm");
    else fail(`The clock of ${sensor.name} was plainly wrong ${spanOf(span)}, and no alarm says so.`);
  }
}

function checkSite(run, { fail, count }) {
  function expectOn(alarms, rule, span, what) {
    if (wasOn(alarms, rule, span)) count(`troubles that raised ${rule}`);
    else fail(`${what}, but ${rule} was not on ${spanOf(span)}.`);
  }
  const isRunning = (downtimes, span) => !downtimes.some((each) => overlaps(each, span));
  for (const { fromMs, toMs } of run.absences) {
    const span = { fromMs, toMs: fromMs + 2 * GRACE_MS };
    if (toMs > span.toMs && isRunning(run.downtimes, span))
      expectOn(run.gatewayAlarms, "broker_lost", span, "The broker was lost");
  }
  for (const fromMs of new Set([run.dropsMs[0], run.dropsMs.at(-1)].filter(Boolean))) {
    if (wasForgotten(run, fromMs)) continue;
    // Only a later message can show that some were dropped.
    const laterMs = run.sensors.map(
      ({ qos, samples }) =>
        samples.find(({ sentMs, arrivalMs }) => qos && sentMs > fromMs && arrivalMs)?.arrivalMs ?? Infinity,
    );
    const span = { fromMs, toMs: dueAfter(run, Math.min(...laterMs, run.endMs)) };
    expectOn(run.gatewayAlarms, "possible_loss", span, "The broker dropped messages");
  }
  for (const { fromMs, toMs } of [...run.downtimes, ...run.uplinkOutages]) {
    const span = { fromMs, toMs: fromMs + 3 * HEARTBEAT_MS + GRACE_MS };
    if (toMs > span.toMs && isRunning(run.hubDowntimes, span))
      expectOn(run.hubAlarms, "overdue", span, "The hub heard nothing");
  }
}

export function checkNothingMissed(run, verdict) {
  for (const sensor of run.sensors)
    for (const check of [checkExcursions, checkSilences, checkClock]) check(run, sensor, verdict);
  checkSite(run, verdict);
}
