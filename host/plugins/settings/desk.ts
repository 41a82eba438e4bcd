// What an operator can ask for. Each request is checked against every target's pack, and is then filed, with a leaf
// in the site's tree for each target, in one commit. It needs only the store, so the server may be stopped.

import { OrixError, UsageError } from "../../base/errors.ts";
import { latestCommands, readEntries, readEntry, saveTag, type Target } from "../../store/controls.ts";
import type { Write } from "../../store/driver.ts";
import { actionLeaf, growTree } from "../../store/leaves.ts";
import type { Store } from "../../store/store.ts";
import { entitiesOf, entityNamer } from "../../world/entity-names.ts";
import { findSetting, fullName, parseSettings, type SettingValues, settingText } from "../../world/settings.ts";
import { formatDuration } from "../../world/values.ts";
import type { World } from "../../world/world.ts";
import { findEntity, instructionOf } from "./commands.ts";
import { clockAfter, editsAt, registersOf } from "./edits.ts";
import { type Command, checkEntry, depthOf, type Edit, newId, outcomeId } from "./entries.ts";
import { Filing } from "./filing.ts";
import { COMMANDS_SHOWN, EXPIRY_MS_DEFAULT, EXPIRY_MS_MAX } from "./limits.ts";

export interface Desk {
  store: Store;
  hasUpstream: boolean;
  who: string;
  utcMs(): number;
  /** Gives `look` the log's world, for the call. */
  look(log: string, look: (world: World) => void): Promise<unknown>;
}

/** A target whose entity is named as entries name it. */
export interface Found extends Target {
  world: World;
  entities: Map<string, number>;
}

/** Looks at each log once. Errors name their target. */
export async function eachTarget<Result>(
  desk: Desk,
  targets: Target[],
  take: (found: Found) => Result,
): Promise<Result[]> {
  const byLog = new Map<string, Set<string>>();
  for (const { log, entity } of targets) byLog.set(log, (byLog.get(log) ?? new Set<string>()).add(entity));
  const results: Result[] = [];
  for (const [log, names] of byLog) {
    const { length } = results;
    try {
      await desk.look(log, (world) => {
        const entities = entitiesOf(world);
        for (const name of names) {
          const entity = name === log && !entities.has(name) ? entityNamer(world)(world.schema.ownEntity) : name;
          if (entity) findEntity(entities, entity);
          results.push(take({ log, entity, world, entities }));
        }
      });
      if (results.length === length) throw new OrixError('Its log cannot be replayed. "orix verify" names the fault.');
    } catch (error) {
      if (error instanceof OrixError) error.message = `${log}: ${error.message}`;
      throw error;
    }
  }
  return results;
}

async function record(desk: Desk, action: string, details: [string, object][], writes: Write[]): Promise<void> {
  const leaves = details.map(([subject, detail]) =>
    actionLeaf({ action, who: desk.who, subject, detail: JSON.stringify(detail) }, desk.utcMs()),
  );
  await growTree(desk.store, async () => ({ leaves, writes }));
}

/** A value of null takes the setting's value away. */
export async function changeSettings(
  desk: Desk,
  targets: Target[],
  values: Record<string, SettingValues[string] | null>,
): Promise<Target[]> {
  const { store, who } = desk;
  if (!Object.keys(values).length) throw new UsageError("Name a setting, as in high=7.5.");
  const changes = await eachTarget(desk, targets, ({ log, entity, world: { schema } }) => {
    const texts = new Map<string, string | null>();
    for (const [name, value] of Object.entries(values)) {
      const setting = findSetting(schema, name);
      if (texts.has(fullName(setting))) throw new UsageError(`${fullName(setting)} is given twice. Give it once.`);
      const [word] = value === null ? [] : parseSettings(schema, { [name]: value }).values();
      texts.set(fullName(setting), word === undefined ? null : settingText(setting, word));
    }
    return { log, entity, values: Object.fromEntries(texts) };
  });
  const filing = new Filing(store, desk.hasUpstream);
  for (const { log, entity, values } of changes) {
    const registers = registersOf(await readEntries<Edit>(store, log, "edit", entity));
    for (const [setting, value] of Object.entries(values)) {
      const [before, depth, timeMs] = [editsAt(registers, entity, setting), depthOf(log), desk.utcMs()];
      const clock = clockAfter(before, depth, timeMs);
      const edit: Edit = { kind: "edit", id: newId(), entity, setting, value, who, timeMs, depth, clock };
      filing.putEdit(log, checkEntry(edit) as Edit, before);
    }
  }
  await record(
    desk,
    "set",
    changes.map(({ log, ...detail }) => [log, detail]),
    filing.writes,
  );
  return changes.map(({ log, entity }) => ({ log, entity }));
}

/** The entity that a command for a whole world or device is for. */
export function onlyEntity({ entity, entities, world }: Found): string | undefined {
  if (entity || entities.has(entity)) return entity;
  const able = [...entities].filter(([, index]) =>
    world.schema.commands.some(({ type }) => type === world.typeOf(index)),
  );
  return able.length === 1 || entities.size === 1 ? (able[0] ?? [...entities][0])[0] : undefined;
}

/** Commands travel and are applied in the order of their times, so each is later than this site's last open one. */
async function nextTimeMs({ store }: Desk, { log, entity }: Target, nowMs: number): Promise<number> {
  for (const command of await latestCommands<Command>(store, log, entity, COMMANDS_SHOWN)) {
    if (command.timeMs < nowMs) break;
    if (command.depth === depthOf(log) && !(await readEntry(store, log, outcomeId(command)))) return command.timeMs + 1;
  }
  return nowMs;
}

export async function sendCommand(
  desk: Desk,
  targets: Target[],
  { name, args }: Pick<Command, "name" | "args">,
  expiryMs = EXPIRY_MS_DEFAULT,
): Promise<(Target & { id: string })[]> {
  if (!(expiryMs >= 1000 && expiryMs <= EXPIRY_MS_MAX))
    throw new UsageError(`A command expires after 1s to ${formatDuration(EXPIRY_MS_MAX)}. Give a time between those.`);
  const checked = await eachTarget(desk, targets, (found): [string, Target] => {
    const entity = onlyEntity(found);
    if (!found.entities.size) throw new OrixError("Its log shows no entity yet. Wait for its first report.");
    if (entity === undefined) throw new UsageError("A command is for one entity. Name it.");
    instructionOf(found.world, { name, args }, findEntity(found.entities, entity));
    return [JSON.stringify([found.log, entity]), { log: found.log, entity }];
  });
  // A tag may have a device both as a whole and by its entity.
  const sent = [...new Map(checked).values()].map((target) => ({ ...target, id: newId() }));
  const filing = new Filing(desk.store, desk.hasUpstream);
  const nowMs = desk.utcMs();
  const terms = { name, args, expiresMs: nowMs + expiryMs };
  for (const { log, entity, id } of sent) {
    const timeMs = await nextTimeMs(desk, { log, entity }, nowMs);
    const made = { id, entity, who: desk.who, timeMs, depth: depthOf(log) };
    await filing.add(log, checkEntry({ kind: "command", ...made, ...terms }));
  }
  await record(
    desk,
    "command",
    sent.map(({ log, ...detail }) => [log, { ...detail, ...terms }]),
    filing.writes,
  );
  return sent;
}

export async function changeTag(desk: Desk, tag: string, targets: Target[], isOn: boolean): Promise<void> {
  if (!/^[\p{L}\p{N}_][\p{L}\p{N}_.-]{0,63}$/u.test(tag))
    throw new UsageError('A tag has up to 64 letters, digits, "_", "-" and ".", such as freezers.');
  // An entity that is gone can still lose its tag.
  const given = targets.flatMap(({ log, entity }) => [
    { log, entity },
    ...(entity === log ? [{ log, entity: "" }] : []),
  ]);
  const members = isOn ? await eachTarget(desk, targets, ({ log, entity }) => ({ log, entity })) : given;
  const details = targets.map(({ log, entity }): [string, object] => [log, { entity, tag }]);
  await record(desk, isOn ? "tag" : "untag", details, [saveTag(tag, members, isOn)]);
}
