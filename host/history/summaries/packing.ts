// Keeps a list of numbers exactly, as small whole numbers if they are readings or their times: as steps from one to
// the next, in the largest unit that divides them all.

/**
 * `first`, `unit`, `scale` and then the steps. A number is `(origin + first + unit × the sum of the steps so far) / scale`.
 * With a `unit` of 0, the steps are the numbers.
 */
export type Packed = number[];

const STEPS = 3;

/** The least power of ten that makes each number whole, if there is one up to the nine places of a reading. */
function scaleOf(numbers: number[]): number | undefined {
  let scale = 1;
  for (const number of numbers) {
    while (Math.round(number * scale) / scale !== number) {
      if (scale === 1e9) return undefined;
      scale *= 10;
    }
  }
  return scale;
}

/** `origin` is a whole number near the first, which is then shorter to write. */
export function pack(numbers: number[], origin = 0): Packed {
  const scale = scaleOf(numbers) ?? Number.NaN;
  const first = Math.round((numbers[0] ?? 0) * scale);
  const packed = [first - origin, 0, scale];
  let last = first;
  let unit = 0;
  for (let i = 0; i < numbers.length; i++) {
    const whole = Math.round(numbers[i] * scale);
    if (!(Math.abs(whole) < 2 ** 50)) return [0, 0, 1].concat(numbers);
    packed.push(whole - last);
    let rest = Math.abs(whole - last);
    last = whole;
    if (unit !== 1 && rest !== unit) while (rest > 0) [unit, rest] = [rest, unit % rest];
  }
  packed[1] = unit || 1;
  if (unit > 1) for (let i = STEPS; i < packed.length; i++) packed[i] /= unit;
  return packed;
}

export function unpack(packed: Packed, origin = 0): number[] {
  const [first, unit, scale] = packed;
  const numbers = packed.slice(STEPS);
  if (unit === 0) return numbers;
  for (let i = 0, whole = first + origin; i < numbers.length; i++) {
    whole += unit * numbers[i];
    numbers[i] = whole / scale;
  }
  return numbers;
}
