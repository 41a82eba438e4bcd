// What really happens in the fridges. Nothing here knows of sensors or of orix.

export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;

/** Excursions and faults begin within this time, and are over by its end. */
export const STORM_MS = 6 * HOUR;

/** As the pack `fridge` has them: above `high` for `delayMs` is too warm, and `silenceMs` without a reading is no data. */
export const RULES = { high: 8, delayMs: 15 * MINUTE, silenceMs: HOUR };

/** A door left open, a near miss on either side of the delay, and a compressor that has failed. */
const EXCURSION_MINUTES = [
  [1, 12],
  [12, 25],
  [25, 45],
  [45, 120],
];

/** A span that starts in the storm, and lasts up to one of these numbers of minutes, or until the storm ends. */
export function newSpan(time, minutes, earliestMs = 5 * MINUTE) {
  const fromMs = earliestMs + time.random.below(STORM_MS - 20 * MINUTE - earliestMs);
  const lengthMs = Math.round(time.pick(minutes) * MINUTE * time.random.between(0.8, 1));
  return { fromMs, toMs: Math.min(fromMs + lengthMs, STORM_MS) };
}

export const isIn = (span, atMs) => span !== undefined && span.fromMs <= atMs && atMs < span.toMs;

export function newFridge(time, name) {
  const { random, pick } = time;
  const excursions = [];
  const normal = pick([2, 4, 6.5]);
  for (let fromMs = random.below(3 * HOUR); fromMs < STORM_MS; ) {
    const [least, most] = pick(EXCURSION_MINUTES);
    const toMs = Math.min(fromMs + Math.round(random.between(least, most) * MINUTE), STORM_MS);
    excursions.push({ fromMs, toMs, degrees: pick([9, 12, 20]) });
    fromMs = toMs + 6 * MINUTE + random.below(pick([20 * MINUTE, 3 * HOUR]));
  }
  return { name, excursions, degreesAt: (atMs) => excursions.find((each) => isIn(each, atMs))?.degrees ?? normal };
}
