// Between a field's value and a device's registers. Scaling is done in decimal, so 231 × 0.1 is 23.1.

import type { Value } from "../../../world/values.ts";

export const TABLES = ["coil", "discrete", "holding", "input"] as const;
export type ModbusTable = (typeof TABLES)[number];

/** The registers that each takes. */
export const TYPES = { int16: 1, uint16: 1, int32: 2, uint32: 2, int64: 4, uint64: 4, float32: 2, float64: 4 };

const POWERS = Array.from({ length: 16 }, (_, places) => Number(`1e${places}`));

/** digits / 10^places */
export interface ScaledInteger {
  digits: bigint;
  places: number;
}

export interface ModbusPoint {
  field: string;
  table: ModbusTable;
  /** As on the wire, from 0. */
  address: number;
  /** Bits or registers. */
  size: number;
  type: keyof typeof TYPES;
  /** The bytes on the wire, where A is the most significant. Longer values swap in the same way. */
  order: "ABCD" | "CDAB" | "BADC" | "DCBA";
  scale: ScaledInteger;
  offset: ScaledInteger;
  bit?: number;
  /** Raw integers that stand for no value. */
  missing: bigint[];
  /** For an output: an enum's numbers, and whether true and false change places. */
  members?: Record<string, number>;
  invert: boolean;
}

export function isBit(table: ModbusTable): boolean {
  return table === "coil" || table === "discrete";
}

export function parseDecimal(text: string): ScaledInteger | undefined {
  const [, sign, whole, fraction = "", exponent = "0"] =
    /^([+-]?)(\d*)(?:\.(\d*))?(?:e([+-]?\d{1,3}))?$/i.exec(text) ?? [];
  if (!whole && !fraction) return undefined;
  const places = fraction.length - Number(exponent);
  const digits = BigInt(sign + whole + fraction);
  return places < 0 ? { digits: digits * 10n ** BigInt(-places), places: 0 } : { digits, places };
}

function widened({ digits, places }: ScaledInteger, to: number): bigint {
  return to === places ? digits : digits * 10n ** BigInt(to - places);
}

function sum(a: ScaledInteger, b: ScaledInteger): ScaledInteger {
  const places = Math.max(a.places, b.places);
  return { digits: widened(a, places) + widened(b, places), places };
}

function formatDecimal({ digits, places }: ScaledInteger): string {
  if (places === 0) return String(digits);
  const text = String(digits < 0n ? -digits : digits).padStart(places + 1, "0");
  return `${digits < 0n ? "-" : ""}${text.slice(0, -places)}.${text.slice(-places)}`;
}

/** Puts the most significant byte first, or back again, in place. */
function reorder(bytes: Buffer, order: ModbusPoint["order"]): Buffer {
  if (order === "CDAB" || order === "DCBA") bytes.reverse();
  return order === "CDAB" || order === "BADC" ? bytes.swap16() : bytes;
}

/** The device meant 23.1, and not the 23.100000381 that a float holds. */
function shortestFloat32(value: number): string {
  for (let digits = 6; ; digits++) {
    const text = value.toPrecision(digits);
    if (Math.fround(Number(text)) === value || digits === 9) return text;
  }
}

function integerAt(bytes: Buffer, at: number, { type, size }: ModbusPoint): bigint {
  if (size === 4) return type === "int64" ? bytes.readBigInt64BE(at) : bytes.readBigUInt64BE(at);
  return BigInt(type[0] === "u" ? bytes.readUIntBE(at, 2 * size) : bytes.readIntBE(at, 2 * size));
}

/** The fast path: a double prints a decimal of up to 15 digits exactly, in a fraction of a BigInt's time. */
function shortValue(
  bytes: Buffer,
  at: number,
  { type, size, scale, offset, bit, missing }: ModbusPoint,
): string | undefined {
  if (size > 2 || bit !== undefined || offset.digits !== 0n || scale.places > 15) return undefined;
  const raw = type[0] === "u" ? bytes.readUIntBE(at, 2 * size) : bytes.readIntBE(at, 2 * size);
  const digits = raw * Number(scale.digits);
  if (Math.abs(digits) >= 1e15 || (missing.length && missing.includes(BigInt(raw)))) return undefined;
  return `${digits / POWERS[scale.places]}`;
}

/** A JSON value. `data` is a read's answer, in which the point is at `index`. */
export function readPoint(point: ModbusPoint, data: Buffer, index: number): string {
  const { table, type, size, order, scale, offset, bit, missing } = point;
  if (isBit(table)) return String((data[index >> 3] >> (index & 7)) & 1);
  const bytes = order === "ABCD" ? data : reorder(Buffer.from(data.subarray(2 * index, 2 * (index + size))), order);
  const at = order === "ABCD" ? 2 * index : 0;
  let raw: ScaledInteger | undefined;
  if (type === "float32") raw = parseDecimal(shortestFloat32(bytes.readFloatBE(at)));
  else if (type === "float64") raw = parseDecimal(String(bytes.readDoubleBE(at)));
  else {
    const short = shortValue(bytes, at, point);
    if (short) return short;
    const digits = integerAt(bytes, at, point);
    if (missing.includes(digits)) return "null";
    if (bit !== undefined) return String((digits >> BigInt(bit)) & 1n);
    raw = { digits, places: 0 };
  }
  return raw
    ? formatDecimal(sum({ digits: raw.digits * scale.digits, places: raw.places + scale.places }, offset))
    : "null";
}

/** The registers for a value, or one byte for a coil. An integer is the nearest. Undefined if the value does not fit. */
export function writePoint(
  { table, type, size, order, scale, offset, members, invert }: ModbusPoint,
  value: Value,
): Buffer | undefined {
  const number = typeof value === "boolean" ? Number(value !== invert) : (members?.[String(value)] ?? value);
  if (table === "coil") return Buffer.of(Number(number));
  const shifted = sum(parseDecimal(String(number))!, { ...offset, digits: -offset.digits });
  const places = Math.max(shifted.places, scale.places);
  const sign = scale.digits < 0n ? -1n : 1n;
  const [top, bottom] = [sign * widened(shifted, places), sign * widened(scale, places)];
  const bytes = Buffer.alloc(8);
  if (type === "float32" || type === "float64") {
    // Forty places are more than a double can tell apart, so this rounds only once.
    const raw = Number(`${(top * 10n ** 40n) / bottom}e-40`);
    bytes[type === "float32" ? "writeFloatBE" : "writeDoubleBE"](raw, 8 - 2 * size);
  } else {
    const raw = (2n * top + (top < 0n ? -bottom : bottom)) / (2n * bottom);
    if (BigInt[type[0] === "u" ? "asUintN" : "asIntN"](16 * size, raw) !== raw) return undefined;
    bytes.writeBigUInt64BE(BigInt.asUintN(64, raw));
  }
  return reorder(bytes.subarray(8 - 2 * size), order);
}
