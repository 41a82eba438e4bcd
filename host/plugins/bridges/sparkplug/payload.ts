// The few messages of Sparkplug B's protobuf schema that an edge node writes and reads.

import { PbfReader, PbfWriter } from "pbf";
import type { ValueType } from "../../../axion/schema.ts";

export const DataType = { int32: 3, int64: 4, double: 10, boolean: 11, string: 12, uuid: 15, bytes: 17 } as const;
export const REBIRTH = "Node Control/Rebirth";

/** The wire type of integers. */
const VARINT = 0;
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
const writer = new PbfWriter();

/** The library's varints are doubles, which cannot hold every 64-bit integer. */
function writeLong(field: number, value: bigint): void {
  let word = BigInt.asUintN(64, value);
  writer.writeTag(field, VARINT);
  writer.realloc(10);
  for (; word > 127n; word >>= 7n) writer.buf[writer.pos++] = Number(word & 127n) | 128;
  writer.buf[writer.pos++] = Number(word);
}

function writeValue(datatype: number, value: Scalar): void {
  if (value === null) writer.writeBooleanField(MetricField.isNull, true);
  else if (datatype === DataType.double) writer.writeDoubleField(MetricField.double, Number(value));
  else if (datatype === DataType.boolean) writer.writeVarintField(MetricField.boolean, Number(value));
  else if (datatype === DataType.int32) writer.writeVarintField(MetricField.int, Number(value) >>> 0);
  else if (datatype === DataType.int64) writeLong(MetricField.long, BigInt(value));
  else if (datatype === DataType.bytes) writer.writeBytesField(MetricField.bytes, Buffer.from(String(value), "hex"));
  else writer.writeStringField(MetricField.string, String(value));
}

function writeStringProperty(text: string): void {
  writer.writeVarintField(PropertyField.type, DataType.string);
  writer.writeStringField(PropertyField.string, text);
}

function writeUnit(unit: string): void {
  writer.writeStringField(PropertyField.key, "engUnit");
  writer.writeMessage(PropertyField.value, writeStringProperty, unit);
}

/** The datatype goes in data too, though the specification advises against it: Eclipse's own decoder needs it. */
function writeMetric({ name, alias, datatype, value, utcMs, isHistorical, unit }: MetricValue): void {
  if (name !== undefined) writer.writeStringField(MetricField.name, name);
  if (alias !== undefined) writer.writeVarintField(MetricField.alias, alias);
  writer.writeVarintField(MetricField.timestamp, Math.max(0, utcMs));
  writer.writeVarintField(MetricField.datatype, datatype);
  if (isHistorical) writer.writeBooleanField(MetricField.isHistorical, true);
  if (unit !== undefined) writer.writeMessage(MetricField.properties, writeUnit, unit);
  writeValue(datatype, value);
}

/** A death has no `seq`. */
export function writePayload(utcMs: number, metrics: MetricValue[], seq?: number): Buffer {
  writer.pos = 0;
  writer.writeVarintField(PayloadField.timestamp, utcMs);
  for (const metric of metrics) writer.writeMessage(PayloadField.metric, writeMetric, metric);
  if (seq !== undefined) writer.writeVarintField(PayloadField.seq, seq);
  return Buffer.from(writer.buf.subarray(0, writer.pos));
}

function isRebirthMetric(reader: PbfReader): boolean {
  let [name, isSet] = ["", false];
  for (let field = reader.nextField(); field; field = reader.nextField()) {
    if (field === MetricField.name) name = reader.readString();
    if (field === MetricField.boolean) isSet = reader.readVarint() === 1;
  }
  return name === REBIRTH && isSet;
}

export function isRebirthRequest(payload: Uint8Array): boolean {
  const reader = new PbfReader(payload);
  try {
    for (let field = reader.nextField(); field; field = reader.nextField()) {
      if (field === PayloadField.metric && isRebirthMetric(new PbfReader(reader.readBytes()))) return true;
    }
  } catch {
    // A malformed payload asks for nothing.
  }
  return false;
}
