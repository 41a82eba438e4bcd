// A sweep's rows, for people and for spreadsheets.

import type { SettingValues } from "../../host/world/settings.ts";
import type { Estimate } from "./intervals.ts";
import type { Manifest } from "./manifest.ts";

/** Rates are for one device. */
export const MEASURES = {
  missedShare: { heading: "Missed, %", scale: 100 },
  falseAlarmsPerYear: { heading: "False alarms a year", scale: 1 },
  alarmsPerYear: { heading: "Alarms a year", scale: 1 },
  delayMinutes: { heading: "Minutes to detect", scale: 1 },
  bytesPerDay: { heading: "Bytes a day", scale: 1 },
  erasedKibPerDay: { heading: "Flash KiB erased a day", scale: 1 },
} as const;

export type Measure = keyof typeof MEASURES;

/** Those that have a value. All alarms are shown only where false ones cannot be told from true. */
export function measuresOf({ rows }: Sweep): Measure[] {
  const known = (Object.keys(MEASURES) as Measure[]).filter((measure) => rows.some((row) => row[measure]));
  return known.filter((measure) => measure !== "alarmsPerYear" || !known.includes("falseAlarmsPerYear"));
}

function figure(value: number): string {
  return String(value >= 100 ? Math.round(value) : Number(value.toPrecision(value >= 10 ? 3 : 2)));
}

function estimateText(estimate: Estimate | null, scale: number): string {
  if (!estimate) return "–";
  const { value, low, high } = estimate;
  return figure(scale * value) + (low === null ? "" : ` (${figure(scale * low)}–${figure(scale * high!)})`);
}

/** Headings, and then a row for each setting. */
export function sweepCells(sweep: Sweep): string[][] {
  const measures = measuresOf(sweep);
  return [
    [...Object.keys(sweep.rows[0].settings), "Incidents", ...measures.map((measure) => MEASURES[measure].heading)],
    ...sweep.rows.map((row) => [
      ...Object.values(row.settings).map(String),
      String(row.incidents),
      ...measures.map((measure) => estimateText(row[measure], MEASURES[measure].scale)),
    ]),
  ];
}

/** Names and values have passed as settings, so none needs quotes or can be a formula. */
export function sweepCsv({ rows }: Sweep): string {
  const measures = Object.keys(MEASURES) as Measure[];
  const headings = measures.flatMap((measure) => [measure, `${measure}Low`, `${measure}High`]);
  const lines = rows.map((row) => [
    ...Object.values(row.settings).map((value) => String(value).trim()),
    row.incidents,
    ...measures.flatMap((measure) => [row[measure]?.value, row[measure]?.low, row[measure]?.high]),
  ]);
  return [[...Object.keys(rows[0].settings), "incidents", ...headings], ...lines].map((cells) => `${cells}\n`).join("");
}

export interface SweepRow extends Record<Measure, Estimate | null> {
  settings: SettingValues;
  incidents: number;
}

export interface Sweep {
  pack: string;
  rule: string | null;
  /** Of the first run. */
  manifest: Manifest;
  seeds: number;
  runs: number;
  /** Those that were found in the folder. */
  resumed: number;
  rows: SweepRow[];
}
