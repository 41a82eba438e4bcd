// Settings and commands for the site's own worlds. The inputs, their notes and their outcomes share one commit, so a
// crash leaves all or none of them.

import { OrixError } from "../../base/errors.ts";
import type { Context } from "../../runtime/context.ts";
import type { LiveWorld } from "../../runtime/gateway/live-world.ts";
import { reconcileSettings } from "../../runtime/gateway/reconcile.ts";
import type { WorldPlan } from "../../runtime/plan.ts";
import { readEntries, readEntry, readTasks, removeTask } from "../../store/controls.ts";
import type { Sql, Write } from "../../store/driver.ts";
import { readFact, saveFact } from "../../store/facts.ts";
import { Input } from "../../world/abi.ts";
import { noteInputs } from "../../world/notes.ts";
import { fullName, parseSettings, settingText } from "../../world/settings.ts";
import { commandText, entityFinder, type Finder, instructionOf, remarkOn, verdictOn } from "./commands.ts";
import { desiredWords } from "./desired.ts";
import { addEdit, clockAfter, editsAt, type Registers, registersOf } from "./edits.ts";
import { type Command, type Edit, newId, type Outcome, outcomeId, outcomeOf } from "./entries.ts";
import { type Filing, queueBelow } from "./filing.ts";

/** What the configuration said at the last start, so that only what has changed in it is an edit. */
export const CONFIGURED_FACT = "control/configured/";
const CONFIGURATION = "configuration";

/** Values, by the JSON of their entity and setting. */
function configuredIn({ bundle: { schema }, set, entities }: WorldPlan): Record<string, string> {
  const values: Record<string, string> = {};
  for (const level of [{ name: "", set }, ...entities]) {
    for (const [index, word] of parseSettings(schema, level.set)) {
      const setting = schema.settings[index];
      values[JSON.stringify([level.name, fullName(setting)])] = settingText(setting, word);
    }
  }
  return values;
}

function desire(liveWorld: LiveWorld, registers: Registers): void {
  liveWorld.plan = { ...liveWorld.plan, desired: (schema) => desiredWords(registers, schema) };
}

/** Files the changes to a world's `set` as edits, and gives its plan all that stands. Returns a write to go with them. */
export async function adoptPlan(sql: Sql, liveWorld: LiveWorld, filing: Filing, timeMs: number): Promise<Write[]> {
  const { plan } = liveWorld;
  const registers = registersOf(await readEntries<Edit>(sql, plan.name, "edit"));
  const [now, former] = [configuredIn(plan), await readFact<Record<string, string>>(sql, CONFIGURED_FACT + plan.name)];
  const changed = Object.keys({ ...former, ...now }).filter((key) => now[key] !== former?.[key]);
  for (const key of changed) {
    const [entity, setting] = JSON.parse(key);
    const before = editsAt(registers, entity, setting);
    const made = { id: newId(), who: CONFIGURATION, timeMs, depth: 1, clock: clockAfter(before, 1, timeMs) };
    const edit: Edit = { kind: "edit", entity, setting, value: now[key] ?? null, ...made };
    filing.putEdit(plan.name, edit, before);
    addEdit(registers, edit);
  }
  desire(liveWorld, registers);
  return changed.length ? [saveFact(CONFIGURED_FACT + plan.name, now)] : [];
}

function editText(edit: Edit, registers: Registers): string {
  const [winner] = editsAt(registers, edit.entity, edit.setting);
  const text = edit.value === null ? `${edit.setting} is unset` : `${edit.setting} = ${edit.value}`;
  return winner.id === edit.id ? text : `${text}, which loses to an edit by ${winner.who}`;
}

function note({ world }: LiveWorld, kind: string, entry: Edit | Command, text: string, worldMs: number): void {
  const who = entry.depth > 1 ? `${entry.who} at the hub` : entry.who;
  world.apply(noteInputs(world, { kind, who, text, entity: entry.entity || undefined }, worldMs));
}

function run(liveWorld: LiveWorld, command: Command, find: Finder, worldMs: number, utcMs: number): Outcome {
  try {
    const instruction = instructionOf(liveWorld.world, command, find(command.entity));
    const { kind, entity, operands } = instruction;
    note(liveWorld, "command", command, commandText(command), worldMs);
    liveWorld.world.input(kind, entity, worldMs, ...operands.map(BigInt));
    return outcomeOf(command, "applied", utcMs, remarkOn(liveWorld.world, instruction));
  } catch (error) {
    if (!(error instanceof OrixError)) throw error;
    return outcomeOf(command, "refused", utcMs, error.message);
  }
}

export async function attendWorld(
  context: Context,
  liveWorld: LiveWorld,
  filing: Filing,
  sinceMs: number,
): Promise<void> {
  const { store, clock, committer } = context;
  const log = liveWorld.plan.name;
  const taskQueue = queueBelow(log);
  const tasks = await readTasks<Edit | Command>(store, taskQueue);
  if (!tasks.length) return;
  const registers = registersOf(await readEntries<Edit>(store, log, "edit"));
  const entries = tasks.flatMap(({ body }) => body ?? []);
  const commands: Command[] = [];
  for (const entry of entries) {
    if (entry.kind === "command" && !(await readEntry(store, log, outcomeId(entry)))) commands.push(entry);
  }

  // Nothing waits from here to the commit. A release that traps gives way to another world, so none is held on to.
  const { releases } = liveWorld;
  const utcMs = releases.guard(() => liveWorld.now(clock.steadyMs(), clock.utcMs()));
  const worldMs = (): number => Math.max(utcMs - liveWorld.world.utcOffsetMs!, liveWorld.world.nowMs);
  // Timers that are due may end an entity, so they go before any is looked for.
  releases.guard(() => liveWorld.world.input(Input.advance, 0, worldMs()));
  for (const edit of entries) {
    if (edit.kind === "edit" && editsAt(registers, edit.entity, edit.setting).length)
      note(liveWorld, "setting", edit, editText(edit, registers), worldMs());
  }
  desire(liveWorld, registers);
  releases.guard(() => reconcileSettings(liveWorld.world, liveWorld.recorder.roster, liveWorld.plan));
  let [known, find] = [liveWorld.world, entityFinder(liveWorld.world)];
  for (const command of commands) {
    const obey = (): Outcome => {
      if (known !== liveWorld.world) [known, find] = [liveWorld.world, entityFinder(liveWorld.world)];
      return run(liveWorld, command, find, worldMs(), utcMs);
    };
    filing.put(log, verdictOn(command, utcMs, sinceMs) ?? releases.guard(obey));
  }
  liveWorld.world.seal();
  const writes = [...filing.writes, ...tasks.map(({ id }) => removeTask(taskQueue, log, id))];
  await new Promise<void>((resolve) => committer.add({ writes, after: [resolve] }));
}
