// A setting is a multi-value register: it holds every edit that no other has seen. Merging is the union of two sets,
// less what is superseded, so it is commutative, associative and idempotent, and every order of delivery converges.
//
// The sites that may edit a log lie on one line, so a vector clock is an array by depth: 0 is the device, 1 the site
// that runs it or hears it, 2 that site's hub, and so on.

import type { Edit } from "./entries.ts";

export type VectorClock = readonly number[];

function isBefore(a: VectorClock, b: VectorClock): boolean {
  return a.every((count, depth) => count <= (b[depth] ?? 0)) && b.some((count, depth) => count > (a[depth] ?? 0));
}

export function joinClocks(clocks: VectorClock[]): number[] {
  const length = Math.max(0, ...clocks.map((clock) => clock.length));
  return Array.from({ length }, (_, depth) => Math.max(...clocks.map((clock) => clock[depth] ?? 0)));
}

/** A count leaps to the time, so that a site that was restored from a backup does not use one twice. */
export function clockAfter(seen: { clock: VectorClock }[], depth: number, utcMs: number): number[] {
  const clock = joinClocks([...seen.map((edit) => edit.clock), Array(depth + 1).fill(0)]);
  clock[depth] = Math.max(clock[depth] + 1, utcMs);
  return clock;
}

/** The edits of one register that stand. The first wins, being nearest to the device; the others are its losers. */
export function standing(edits: Edit[]): Edit[] {
  const distinct = [...new Map(edits.map((edit) => [edit.id, edit])).values()];
  return distinct
    .filter((edit) => !distinct.some((other) => isBefore(edit.clock, other.clock)))
    .sort((a, b) => a.depth - b.depth || b.clock[b.depth] - a.clock[a.depth] || (a.id < b.id ? -1 : 1));
}

/** What stands, by entity and then by setting. The entity "" is the whole world. */
export type Registers = Map<string, Map<string, Edit[]>>;

export function addEdit(registers: Registers, edit: Edit): Registers {
  const settings = registers.get(edit.entity) ?? new Map<string, Edit[]>();
  settings.set(edit.setting, standing([...(settings.get(edit.setting) ?? []), edit]));
  return registers.set(edit.entity, settings);
}

export function registersOf(edits: Edit[]): Registers {
  return edits.reduce(addEdit, new Map());
}

export function editsAt(registers: Registers, entity: string, setting: string): Edit[] {
  return registers.get(entity)?.get(setting) ?? [];
}

export function allEdits(registers: Registers): Edit[] {
  return [...registers.values()].flatMap((settings) => [...settings.values()].flat());
}
