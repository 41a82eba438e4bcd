// Reads what a rule reported of its parts. Nothing is worked out here: every value and every truth is the rule's own.

import type { Part } from "../../axion/schema.ts";
import { ABSENT } from "../../world/abi.ts";
import { formatDuration, readValue, type Value } from "../../world/values.ts";
import type { Wait } from "../answers.ts";

/** A rule's record, and the moment from which waits are measured. */
export interface ProbeView {
  words: BigInt64Array;
  worldMs: number;
  label(worldMs: number): string;
}

export function wordOf({ words }: ProbeView, slot: number | undefined): bigint {
  return words[slot ?? -1] ?? ABSENT;
}

export function valueIn(view: ProbeView, { type, slot }: Part): Value | undefined {
  return slot === undefined ? undefined : readValue(type, (word) => wordOf(view, slot + word));
}

export function shown(view: ProbeView, part: Part, unit: string | undefined = part.unit): string {
  const value = valueIn(view, part);
  if (value === undefined) return "(too long to show)";
  if (value === null) return part.type.kind === "bool" && part.role !== "input" ? "unknown" : "absent";
  if (part.type.kind === "duration") return formatDuration(Number(value));
  if (typeof value === "object" || part.type.kind === "string") return JSON.stringify(value);
  return unit ? `${value} ${unit}` : String(value);
}

/** For `held`, `for` and `silent`, from the start of the wait until it is over. */
export function waitOf(view: ProbeView, { operator, clock, parts }: Part): Wait | undefined {
  const sinceMs = wordOf(view, clock);
  const neededMs = wordOf(view, parts[1]?.slot);
  // The kernel marks a wait that is over with a time long before any other, or long after while it is muted.
  if (!["held", "silent"].includes(operator) || sinceMs <= -(2n ** 48n) || sinceMs === 2n ** 50n || neededMs === ABSENT)
    return undefined;
  // A muted silence is kept as the time that it had counted, taken from 2^49.
  const heldMs = Number(sinceMs > 2n ** 48n ? 2n ** 49n - sinceMs : BigInt(view.worldMs) - sinceMs);
  return { heldMs: Math.max(0, heldMs), neededMs: Number(neededMs) };
}

/** Time that has passed. Milliseconds after a longer unit are noise to a reader. */
export function elapsed(ms: number): string {
  return formatDuration(ms < 1000 ? ms : ms - (ms % 1000));
}

export function ago(view: ProbeView, sinceMs: number): string {
  return sinceMs >= view.worldMs ? "just then" : `${elapsed(view.worldMs - sinceMs)} earlier`;
}

/** As "11 of 15 minutes", or "10m30s of 1h". */
export function progress({ heldMs, neededMs }: Wait): string {
  const [held, needed] = [heldMs, neededMs].map((ms) => ms / 60_000);
  const isWhole = Number.isInteger(held) && Number.isInteger(needed) && needed > 1 && needed <= 120;
  return isWhole ? `${held} of ${needed} minutes` : `${elapsed(heldMs)} of ${formatDuration(neededMs)}`;
}

export function readMsOf(view: ProbeView, { role, clock }: Part): number | undefined {
  return role === "input" && wordOf(view, clock) !== ABSENT ? Number(wordOf(view, clock)) : undefined;
}

export function remarkOn(view: ProbeView, part: Part): string | undefined {
  const wait = waitOf(view, part);
  if (wait) return `for ${progress(wait)}`;
  if (part.role !== "input" || part.clock === undefined) return undefined;
  const readMs = readMsOf(view, part);
  if (readMs === undefined) return "no value has come";
  const read = `read ${ago(view, readMs)}`;
  return valueIn(view, part) === null ? `stale: last ${read}` : read;
}
