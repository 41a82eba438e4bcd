// The directives of one device: those that it is to get, and what its log shows to have become of them.
// A device takes a directive only if its number is above all before, so none is sent past a command that is still open.

import { OrixError } from "../../base/errors.ts";
import { bindingOf, type Directive, type Instruction } from "../../sync/directives.ts";
import { Column, Input } from "../../world/abi.ts";
import { entitiesOf } from "../../world/entity-names.ts";
import { fullName } from "../../world/settings.ts";
import type { World } from "../../world/world.ts";
import { findEntity, instructionOf, verdictOn } from "./commands.ts";
import { desireOf } from "./desired.ts";
import { addEdit, clockAfter, editsAt, joinClocks, type Registers } from "./edits.ts";
import { type Command, type Edit, newId, type Outcome, outcomeOf } from "./entries.ts";
import type { Filing } from "./filing.ts";
import { COMMAND_KEPT_MS, FORMER_DIRECTIVES_MAX, SETTING_DIRECTIVES_MAX } from "./limits.ts";

/** The clocks of registers, by the JSON of their entity and setting. */
type Seen = Record<string, number[]>;

interface Issued extends Directive {
  command?: Command;
  /** For a setting: the edits that the device has seen once it takes this. */
  seen?: Seen;
  /** It is no longer sent, but may be on its way. */
  isFormer?: true;
}

export interface Docket {
  number: number;
  /** In hexadecimal. */
  binding: string;
  directives: Issued[];
  seen: Seen;
}

/** A `set` or a command in the device's log. */
export interface Sighting extends Instruction {
  /** Undefined if the device did not know the time. */
  utcMs?: number;
  name: string;
  remark: string;
  settings: { setting: string; value: string }[];
}

export interface Case {
  log: string;
  docket: Docket;
  registers: Registers;
  filing: Filing;
  nowMs: number;
}

export const newDocket = (): Docket => ({ number: 0, binding: "", directives: [], seen: {} });

function isSame(a: Instruction, b: Instruction): boolean {
  return a.kind === b.kind && a.entity === b.entity && `${a.operands}` === `${b.operands}`;
}

function seenOf(registers: Registers, entity: string, setting: string): Seen {
  const clockAt = (level: string): number[] => joinClocks(editsAt(registers, level, setting).map(({ clock }) => clock));
  return Object.fromEntries([entity, ""].map((level) => [JSON.stringify([level, setting]), clockAt(level)]));
}

function close(at: Case, ended: Issued[], state: Outcome["state"], timeMs = at.nowMs, reason = ""): void {
  for (const { command } of ended) if (command) at.filing.put(at.log, outcomeOf(command, state, timeMs, reason));
  at.docket.directives = at.docket.directives.filter((directive) => !ended.includes(directive));
}

/** The firmware has set it. That edit has seen only those that had reached the device. */
function takeLocalEdit(at: Case, world: World, sighting: Sighting, { setting, value }: Sighting["settings"][0]): void {
  const { log, docket, registers, filing } = at;
  const isOwn = editsAt(registers, sighting.name, setting)[0]?.value != null;
  const entity = isOwn || world.schema.deviceCapacity > 1 ? sighting.name : "";
  const before = editsAt(registers, entity, setting);
  if (before[0]?.value === value) return;
  const timeMs = Math.max(0, Math.min(sighting.utcMs ?? at.nowMs, at.nowMs));
  const earlier = before.filter(({ depth }) => depth === 0);
  const clock = clockAfter([{ clock: docket.seen[JSON.stringify([entity, setting])] ?? [] }, ...earlier], 0, timeMs);
  const edit: Edit = { kind: "edit", id: newId(), entity, setting, value, who: "firmware", timeMs, depth: 0, clock };
  filing.putEdit(log, edit, before, "below");
  addEdit(registers, edit);
}

export function takeSighting(at: Case, world: World, sighting: Sighting): void {
  const { directives, seen } = at.docket;
  const isInTime = ({ expiresMs }: Issued): boolean => !(sighting.utcMs! > expiresMs!);
  const index = directives.findIndex((directive) => isSame(directive, sighting) && isInTime(directive));
  if (index < 0) {
    for (const set of sighting.settings) takeLocalEdit(at, world, sighting, set);
    return;
  }
  Object.assign(seen, directives[index].seen);
  close(at, [directives[index]], "applied", Math.max(0, sighting.utcMs ?? at.nowMs), sighting.remark);
  close(at, directives.slice(0, index), "expired");
}

/** Ends the directives that the device can no longer take. `reachedMs` is a time up to which its log has been seen. */
export function closePast(at: Case, world: World, reachedMs: number): void {
  const { docket } = at;
  const binding = bindingOf(world).toString("hex");
  if (binding !== docket.binding)
    close(at, docket.directives, "unconfirmed", at.nowMs, "the device has a new log or pack");
  docket.binding = binding;
  const past = docket.directives.filter(({ expiresMs }) => expiresMs! < reachedMs);
  close(at, past, "expired");
  const forgotten = docket.directives.filter(({ expiresMs }) => expiresMs! < at.nowMs - COMMAND_KEPT_MS);
  close(at, forgotten, "unconfirmed", at.nowMs, "the device's log never reached its deadline");
}

/** A number leaps to the time, in seconds, so that a site that was restored from a backup does not fall behind. */
function issue({ docket, nowMs }: Case, directive: Omit<Issued, "number">): Issued {
  docket.number = Math.max(docket.number + 1, Math.floor(nowMs / 1000));
  const issued = { ...directive, number: docket.number };
  docket.directives.push(issued);
  return issued;
}

/** Directs the settings that differ from what is desired, and no others. */
export function directSettings(at: Case, world: World): void {
  const { docket, registers } = at;
  const wanted: Issued[] = [];
  for (const [name, entity] of entitiesOf(world)) {
    for (const [i, setting] of world.schema.settings.entries()) {
      const word = desireOf(registers, name, setting)?.word;
      if (word === undefined) continue;
      const seen = seenOf(registers, name, fullName(setting));
      const directive = { kind: Input.set, entity, operands: [`${Column.firstSetting + i}`, `${word}`], seen };
      if (word === world.get(entity, Column.firstSetting + i)) Object.assign(docket.seen, seen);
      else if (wanted.length < SETTING_DIRECTIVES_MAX)
        wanted.push(
          docket.directives.find((each) => !each.isFormer && isSame(each, directive)) ?? issue(at, directive),
        );
    }
  }
  const former = docket.directives.filter((directive) => !directive.command && !wanted.includes(directive));
  for (const directive of former) directive.isFormer = true;
  close(at, former.slice(0, -FORMER_DIRECTIVES_MAX), "expired");
}

export function directCommand(at: Case, world: World, command: Command, sinceMs: number): void {
  try {
    const verdict = verdictOn(command, at.nowMs, sinceMs);
    if (verdict) at.filing.put(at.log, verdict);
    else
      issue(at, {
        ...instructionOf(world, command, findEntity(entitiesOf(world), command.entity)),
        expiresMs: command.expiresMs,
        command,
      });
  } catch (error) {
    if (!(error instanceof OrixError)) throw error;
    at.filing.put(at.log, outcomeOf(command, "refused", at.nowMs, error.message));
  }
}

export function directivesToSend({ directives }: Docket, nowMs: number): Directive[] {
  const live = directives.filter(({ isFormer, expiresMs }) => !isFormer && !(expiresMs! < nowMs));
  return live.slice(0, live.findIndex(({ command }) => command) + 1 || live.length);
}
