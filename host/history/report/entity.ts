// What a report says of one entity.

import { inputFields } from "../../axion/schema.ts";
import { ADVICE_NOTE } from "../../world/advice.ts";
import type { Alarm, LoggedNote } from "../answers.ts";
import { overlapping } from "../period/alarms.ts";
import { isPlottable } from "../samples.ts";
import { type FieldReport, fieldReport, type ReportScope } from "./field.ts";

export interface EntityReport {
  name: string;
  type: string;
  fields: FieldReport[];
  alarms: (Alarm & { acknowledgements: LoggedNote[] })[];
  /** Its own and the whole world's, but for the acknowledgements above. */
  notes: LoggedNote[];
}

export async function entityReport(
  scope: ReportScope,
  name: string,
  allAlarms: Alarm[],
  allNotes: LoggedNote[],
): Promise<EntityReport> {
  const [fromMs, toMs] = scope.counted;
  const types = [...new Set(scope.summaries.flatMap(({ tracks }) => tracks.get(name)?.type ?? []))];
  const inputs = new Map(types.flatMap(inputFields).map((field) => [field.name, field]));
  const fields: FieldReport[] = [];
  for (const field of inputs.values()) {
    const hasAny = scope.summaries.some(({ tracks }) => {
      const track = tracks.get(name);
      return track?.channels.has(field.name) || track?.held.some(([held]) => held === field.name);
    });
    if (isPlottable(field.type) && (hasAny || !field.optional)) fields.push(await fieldReport(scope, name, field));
  }
  const own = allAlarms
    .filter(({ entity }) => entity === name)
    .map((alarm) => ({ ...alarm, acknowledgements: [] as LoggedNote[] }));
  const alarms = overlapping(own, fromMs, toMs - 1);
  const notes = allNotes.filter((note) => {
    // Advisers' notes would crowd out what people wrote.
    if (note.kind === ADVICE_NOTE) return false;
    const isAcknowledgement = note.kind === "acknowledgement" && note.entity === name;
    const alarm =
      isAcknowledgement && own.findLast(({ rule, raisedMs }) => rule === note.rule && raisedMs <= note.atMs);
    if (alarm) alarm.acknowledgements.push(note);
    return (
      (note.entity ?? name) === name && note.atMs >= fromMs && note.atMs < toMs && !(alarm && alarms.includes(alarm))
    );
  });
  return { name, type: types.at(-1)!.name, fields, alarms, notes };
}
