// One target's settings and commands, as people see them. What is desired comes from the edits, and what is reported
// from the world, which for a sender is a replay of its log.

import { type Argument, OVERRIDE, type Setting } from "../../axion/schema.ts";
import { latestCommands, readEntries, readEntry, type Target, tagsOf } from "../../store/controls.ts";
import { Column } from "../../world/abi.ts";
import { readArguments, wantedFor } from "../../world/arguments.ts";
import { overridesOf } from "../../world/commands.ts";
import { fullName, settingText, wanted } from "../../world/settings.ts";
import type { Author, CommandShown, EditShown, Offer, SettingShown, Sheet } from "./answers.ts";
import { desireOf } from "./desired.ts";
import { type Desk, eachTarget, type Found, onlyEntity } from "./desk.ts";
import { editsAt, type Registers, registersOf } from "./edits.ts";
import { type Command, depthOf, type Edit, type Outcome, outcomeId } from "./entries.ts";
import { COMMANDS_SHOWN, EXCEPTIONS_SHOWN } from "./limits.ts";

function authorOf(log: string, { who, depth, timeMs }: Edit | Command): Author {
  const others = depth === 0 ? "on the device" : depth < depthOf(log) ? "on site" : "at the hub";
  return { who, timeMs, place: depth === depthOf(log) ? "here" : others };
}

function settingOf({ log, entity, world, entities }: Found, registers: Registers, setting: Setting): SettingShown {
  const [name, index] = [fullName(setting), world.schema.settings.indexOf(setting)];
  const desire = desireOf(registers, entity, setting);
  const hasOwn = (other: string): boolean => other !== entity && editsAt(registers, other, name)[0]?.value != null;
  const names = entity ? [entity] : [...entities.keys()];
  const words = names
    .filter((each) => !hasOwn(each))
    .map((each) => world.get(entities.get(each)!, Column.firstSetting + index));
  // With no entity to follow it, a world reports what a new one would get.
  const reported = words.find((word) => word !== desire?.word) ?? words[0] ?? world.parameters.settings[index];
  const show = (edit: Edit): EditShown => ({
    ...authorOf(log, edit),
    value: edit.value,
    isInherited: edit.entity !== entity,
  });
  return {
    name,
    type: setting.type,
    takes: wanted(setting.type),
    reported: settingText(setting, reported),
    desired: desire ? settingText(setting, desire.word) : null,
    edit: desire ? show(desire.edit) : null,
    losers: [...new Set([entity, ""])].flatMap((level) => editsAt(registers, level, name).slice(1)).map(show),
    exceptions: names.filter(hasOwn).slice(0, EXCEPTIONS_SHOWN),
  };
}

function argumentOf(argument: Argument): Offer["args"][0] {
  const { name, type, optional, defaultWords } = argument;
  const given = defaultWords && readArguments([argument], (index) => BigInt(defaultWords[index]))[name];
  return { name, type, takes: wantedFor(argument), isNeeded: !optional && !defaultWords, default: given ?? null };
}

function abilitiesOf(found: Found, nowMs: number): Pick<Sheet, "offers" | "overrides"> {
  const { world, entities } = found;
  const index = entities.get(onlyEntity(found)!);
  if (index === undefined) return { offers: [], overrides: [] };
  const own = world.schema.commands.filter(({ type }) => type === world.typeOf(index));
  const overrides = overridesOf(world, index).map(([title, { value, force, remainingMs }]) => {
    const untilMs = world.utcOffsetMs === undefined ? null : world.nowMs + world.utcOffsetMs + remainingMs;
    return { output: title.slice(0, -OVERRIDE.length - 1), value, force, untilMs };
  });
  return {
    offers: own.map(({ name, output, args }) => ({ name, output, args: args.map(argumentOf) })),
    // A device ends an override by itself, and may report that later.
    overrides: overrides.filter(({ untilMs }) => (untilMs ?? nowMs) >= nowMs),
  };
}

async function commandOf({ store, utcMs }: Desk, log: string, command: Command): Promise<CommandShown> {
  const { id, entity, name, args, expiresMs } = command;
  const outcome = await readEntry<Outcome>(store, log, outcomeId(command));
  const open =
    expiresMs < utcMs()
      ? {
          state: "unconfirmed" as const,
          reason: "it has expired, and no word has come of whether it was applied in time",
        }
      : { state: "pending" as const, reason: "" };
  const { state, reason } = outcome ?? open;
  return {
    ...authorOf(log, command),
    id,
    entity,
    name,
    args,
    expiresMs,
    state,
    reason,
    endedMs: outcome?.timeMs ?? null,
  };
}

export async function readSheets(desk: Desk, targets: Target[]): Promise<Sheet[]> {
  const { store } = desk;
  const registers = new Map<string, Registers>();
  for (const { log, entity } of targets) {
    if (registers.has(log)) continue;
    // A page of one entity asks often, and its world may have edits for thousands.
    const levels = targets.length === 1 && entity && entity !== log ? [entity, ""] : [undefined];
    const edits = await Promise.all(levels.map((level) => readEntries<Edit>(store, log, "edit", level)));
    registers.set(log, registersOf(edits.flat()));
  }
  const parts = await eachTarget(desk, targets, (found) => ({
    world: found.log,
    entity: found.entity,
    ...abilitiesOf(found, desk.utcMs()),
    settings: found.world.schema.settings.map((setting) => settingOf(found, registers.get(found.log)!, setting)),
  }));
  const sheets: Sheet[] = [];
  for (const part of parts) {
    const { world: log, entity } = part;
    const latest = await latestCommands<Command>(store, log, entity, COMMANDS_SHOWN);
    const commands = await Promise.all(latest.map((command) => commandOf(desk, log, command)));
    sheets.push({ ...part, tags: await tagsOf(store, { log, entity }), commands });
  }
  return sheets;
}
