// SenML (RFC 8428), in JSON or CBOR.

import { OrixError } from "../../base/errors.ts";
import { PATH_LENGTH_MAX } from "../limits.ts";
import { type Flat, isObject, scalarText } from "../records.ts";
import { quote } from "../report.ts";

/** One device's values at one time. */
export interface Sample {
  values: Flat;
  /** What SenML states outright, and other payloads leave to keys. */
  units?: Map<string, string>;
  device?: string;
  timeMs?: number;
  /** The time is counted from the arrival. */
  relative?: boolean;
}

/** By CBOR label, from -6. */
const LABELS = ["bs", "bv", "bu", "bt", "bn", "bver", "n", "u", "v", "vs", "vb", "s", "t", "ut", "vd"];
const ABSOLUTE_FROM_S = 2 ** 28;

type Entry = Record<string, unknown>;

function labelled(entry: Entry): Entry {
  return Object.fromEntries(Object.entries(entry).map(([key, value]) => [LABELS[Number(key) + 6] ?? key, value]));
}

/** The entries under their JSON labels, if the value is a SenML pack. */
export function senmlEntries(value: unknown): Entry[] | undefined {
  if (!Array.isArray(value) || !value.every(isObject)) return undefined;
  const entries = value.map(labelled);
  const has = (entry: Entry, labels: string[]): boolean => labels.some((label) => label in entry);
  const named = typeof (entries[0]?.bn ?? entries[0]?.n) === "string";
  return named && entries.some((entry) => has(entry, ["v", "vs", "vb", "vd", "s"])) ? entries : undefined;
}

function valueText({ v, vs, vb, vd, s }: Entry, base: Entry): string | undefined {
  // Fifteen digits drop the noise of a binary sum.
  const plus = (value: unknown, offset: unknown): unknown =>
    offset ? (Number(value) + Number(offset)).toPrecision(15) : value;
  if (v !== undefined) return scalarText(v === null ? v : plus(v, base.bv));
  if (vd !== undefined) return scalarText(typeof vd === "string" ? Buffer.from(vd, "base64url") : vd);
  const other = vs ?? vb ?? (s === undefined ? s : plus(s, base.bs));
  return other === undefined ? undefined : scalarText(other);
}

export function senmlSamples(entries: Entry[]): Sample[] {
  const samples = new Map<string, Sample>();
  const base: Entry = {};
  for (const entry of entries) {
    for (const label of Object.keys(entry)) {
      if (label.endsWith("_"))
        throw new OrixError(`the SenML label ${quote(label)} must be understood, and is not known.`);
      if (label.startsWith("b")) base[label] = entry[label];
    }
    const text = valueText(entry, base);
    if (text === undefined) continue;
    const name = `${scalarText(base.bn) ?? ""}${scalarText(entry.n) ?? ""}`;
    if (name.length > PATH_LENGTH_MAX)
      throw new OrixError(`a SenML name is longer than ${PATH_LENGTH_MAX} characters.`);
    const cut = Math.max(name.lastIndexOf(":"), name.lastIndexOf("/"));
    const device = cut > 0 ? name.slice(0, cut) : undefined;
    const seconds = Number(scalarText(base.bt)) + Number(scalarText(entry.t));
    const group = `${seconds} ${device}`;
    const relative = seconds < ABSOLUTE_FROM_S;
    const sample = samples.get(group) ?? {
      values: new Map(),
      units: new Map(),
      device,
      timeMs: Math.round(seconds * 1000),
      relative,
    };
    const path = device ? `${device}.${name.slice(cut + 1)}` : name;
    const unit = scalarText(entry.u ?? base.bu);
    samples.set(group, sample);
    sample.values.set(path, text);
    if (unit) sample.units!.set(path, unit);
  }
  return [...samples.values()];
}
