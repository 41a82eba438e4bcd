// The few messages of Sparkplug B's protobuf schema that an edge node writes and reads.

import type { ValueType } from "../../../axion/schema.ts";

export const DataType = { int32: 3, int64: 4, double: 10, boolean: 11, string: 12, uuid: 15, bytes: 17 } as const;
export const REBIRTH = "Node Control/Rebirth";

const WireType = { varint: 0, fixed64: 1, lengthDelimited: 2, fixed32: 5 } as const;
const PayloadField = { timestamp: 1, metric: 2, seq: 3 } as const;
// biome-ignore format: it reads as a table
const MetricField = {
  name: 1, alias: 2, timestamp: 3, datatype: 4, isHistorical: 5, isNull: 7, properties: 9,
  int: 10, long: 11, double: 13, boolean: 14, string: 15, bytes: 16,
} as const;
const PropertyField = { key: 1, value: 2, type: 1, string: 8 } as const;

/** As in the site's JSON: a decimal or a long is text, and so are bytes, in hex. */
export type Scalar = string | number | boolean | null;

export interface MetricValue {
  name?: string;
  alias?: number;
  datatype: number;
  value: Scalar;
  utcMs: number;
  isHistorical?: boolean;
  unit?: string;
}

export function dataTypeOf(kind: ValueType["kind"]): number {
  const { int32, int64, double, boolean, uuid, bytes, string } = DataType;
  const known: Record<string, number> = { int32, int64, duration: int64, fixed: double, bool: boolean, uuid, bytes };
  return known[kind] ?? string;
}

/** Every payload is written here, and copied out. */
let bytes = Buffer.allocUnsafe(4096);
let at = 0;

function reserve(more: number): void {
  if (at + more > bytes.length) bytes = Buffer.concat([bytes], 2 * (at + more));
}

function varint(number: number): void {
  for (; number > 0x7fffffff; number = Math.floor(number / 128)) bytes[at++] = (number & 127) | 128;
  for (; number > 127; number >>>= 7) bytes[at++] = (number & 127) | 128;
  bytes[at++] = number;
}

function writeUint(field: number, number: number): void {
  bytes[at++] = field << 3;
  varint(number);
}

function writeLong(field: number, value: Scalar): void {
  let word = BigInt.asUintN(64, BigInt(value!));
  bytes[at++] = field << 3;
  for (; word > 127n; word >>= 7n) bytes[at++] = Number(word & 127n) | 128;
  bytes[at++] = Number(word);
}

/** Room for all of a metric's numbers, tags and lengths. */
const METRIC_BYTES = 96;

function writeText(field: number, value: string, encoding: "utf8" | "hex" = "utf8"): void {
  const length = Buffer.byteLength(value, encoding);
  reserve(length + METRIC_BYTES);
  varint((field << 3) | WireType.lengthDelimited);
  varint(length);
  at += bytes.write(value, at, encoding);
}

/** Leaves one byte for the length, which is enough for nearly all. */
function beginMessage(field: number): number {
  bytes[at] = (field << 3) | WireType.lengthDelimited;
  at += 2;
  return at;
}

function endMessage(start: number): void {
  const length = at - start;
  const more = length < 128 ? 0 : Math.floor((31 - Math.clz32(length)) / 7);
  if (more) bytes.copyWithin(start + more, start, at);
  at = start - 1;
  varint(length);
  at += length;
}

function writeValue(datatype: number, value: Scalar): void {
  if (value === null) writeUint(MetricField.isNull, 1);
  else if (datatype === DataType.double) {
    bytes[at] = (MetricField.double << 3) | WireType.fixed64;
    at = bytes.writeDoubleLE(Number(value), at + 1);
  } else if (datatype === DataType.boolean) writeUint(MetricField.boolean, Number(value));
  else if (datatype === DataType.int32) writeUint(MetricField.int, Number(value) >>> 0);
  else if (datatype === DataType.int64) writeLong(MetricField.long, value);
  else if (datatype === DataType.bytes) writeText(MetricField.bytes, String(value), "hex");
  else writeText(MetricField.string, String(value));
}

/** The datatype goes in data too, though the specification advises against it: Eclipse's own decoder needs it. */
function writeMetric({ name, alias, datatype, value, utcMs, isHistorical, unit }: MetricValue): void {
  reserve(METRIC_BYTES);
  const start = beginMessage(PayloadField.metric);
  if (name !== undefined) writeText(MetricField.name, name);
  if (alias !== undefined) writeUint(MetricField.alias, alias);
  writeUint(MetricField.timestamp, Math.max(0, utcMs));
  writeUint(MetricField.datatype, datatype);
  if (isHistorical) writeUint(MetricField.isHistorical, 1);
  if (unit !== undefined) {
    const properties = beginMessage(MetricField.properties);
    writeText(PropertyField.key, "engUnit");
    const property = beginMessage(PropertyField.value);
    writeUint(PropertyField.type, DataType.string);
    writeText(PropertyField.string, unit);
    endMessage(property);
    endMessage(properties);
  }
  writeValue(datatype, value);
  endMessage(start);
}

/** A death has no `seq`. */
export function writePayload(utcMs: number, metrics: MetricValue[], seq?: number): Buffer {
  at = 0;
  writeUint(PayloadField.timestamp, utcMs);
  for (const metric of metrics) writeMetric(metric);
  if (seq !== undefined) writeUint(PayloadField.seq, seq);
  const payload = Buffer.allocUnsafe(at);
  bytes.copy(payload, 0, 0, at);
  return payload;
}

/** A message's varint and length-delimited fields, as far as it is well formed. */
function* fieldsOf(message: Buffer): Generator<[field: number, value: number | Buffer]> {
  let next = 0;
  function number(): number {
    let value = 0;
    for (let scale = 1; next < message.length; scale *= 128) {
      value += (message[next] & 127) * scale;
      if (message[next++] < 128) break;
    }
    return value;
  }
  while (next < message.length) {
    const tag = number();
    const wireType = tag & 7;
    if (wireType === WireType.varint) yield [tag >>> 3, number()];
    else if (wireType === WireType.lengthDelimited) {
      const length = number();
      yield [tag >>> 3, message.subarray(next, next + length)];
      next += length;
    } else if (wireType === WireType.fixed64 || wireType === WireType.fixed32)
      next += wireType === WireType.fixed64 ? 8 : 4;
    else return;
  }
}

export function isRebirthRequest(payload: Uint8Array): boolean {
  for (const [field, metric] of fieldsOf(Buffer.from(payload))) {
    if (field !== PayloadField.metric || typeof metric === "number") continue;
    const metricFields = new Map(fieldsOf(metric));
    if (`${metricFields.get(MetricField.name)}` === REBIRTH && metricFields.get(MetricField.boolean) === 1) return true;
  }
  return false;
}
