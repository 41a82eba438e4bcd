// Estimates with 95% confidence intervals. Seeds are the independent samples.

export interface Estimate {
  value: number;
  /** Null where only one seed had anything to measure. */
  low: number | null;
  high: number | null;
}

/** One seed's amount, and what it is an amount of. */
export type SeedTotal = [amount: number, exposure: number];

const Z = 1.959964;
const STUDENT_FIRST = [12.706, 4.303, 3.182, 2.776];

/** The 97.5% point of Student's t: Abramowitz and Stegun's series 26.7.5, past the few degrees where it is poor. */
export function student(degrees: number): number {
  const terms = [
    (Z ** 3 + Z) / 4,
    (5 * Z ** 5 + 16 * Z ** 3 + 3 * Z) / 96,
    (3 * Z ** 7 + 19 * Z ** 5 + 17 * Z ** 3 - 15 * Z) / 384,
  ];
  return STUDENT_FIRST[degrees - 1] ?? terms.reduce((sum, term, i) => sum + term / degrees ** (i + 1), Z);
}

function totals(samples: SeedTotal[]): SeedTotal {
  return samples.reduce((sum, sample) => [sum[0] + sample[0], sum[1] + sample[1]], [0, 0]);
}

/** The ratio of the totals, with a t interval from how the seeds scatter about it. */
export function ratio(all: SeedTotal[]): Estimate | null {
  const samples = all.filter(([, exposure]) => exposure > 0);
  const { length } = samples;
  if (!length) return null;
  const [amount, exposure] = totals(samples);
  const value = amount / exposure;
  if (length === 1) return { value, low: null, high: null };
  const squares = samples.reduce((sum, sample) => sum + (sample[0] - value * sample[1]) ** 2, 0);
  const margin = (student(length - 1) * Math.sqrt((squares * length) / (length - 1))) / exposure;
  return { value, low: Math.max(0, value - margin), high: value + margin };
}

// Seeds that all count none have no scatter, and that is no proof of none. So a count's interval is never narrower
// than independent events would make it.

function widened(estimate: Estimate | null, low: number, high: number, most: number): Estimate | null {
  if (!estimate) return null;
  const { value } = estimate;
  return {
    value,
    low: value ? Math.min(estimate.low ?? value, low) : 0,
    high: Math.min(most, Math.max(estimate.high ?? value, high)),
  };
}

/** Of some trials, with at least Wilson's interval. */
export function proportion(samples: SeedTotal[]): Estimate | null {
  const [count, trials] = totals(samples);
  const spread = Z * Math.sqrt((count * (trials - count)) / trials + Z ** 2 / 4);
  const [low, high] = [-spread, spread].map((side) => (count + Z ** 2 / 2 + side) / (trials + Z ** 2));
  return widened(ratio(samples), low, high, 1);
}

/** Of events in time, with at least Poisson's score interval. */
export function rate(samples: SeedTotal[]): Estimate | null {
  const [count, exposure] = totals(samples);
  const spread = Z * Math.sqrt(count + Z ** 2 / 4);
  const [low, high] = [-spread, spread].map((side) => (count + Z ** 2 / 2 + side) / exposure);
  return widened(ratio(samples), low, high, Number.POSITIVE_INFINITY);
}
