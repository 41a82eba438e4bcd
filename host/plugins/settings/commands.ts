// Checks a command against its world, and turns it into an input. Worlds and devices share this.

import { suggest } from "../../axion/syntax/place.ts";
import { OrixError } from "../../base/errors.ts";
import { readEntry } from "../../store/controls.ts";
import type { Sql } from "../../store/driver.ts";
import type { Instruction } from "../../sync/directives.ts";
import { Input } from "../../world/abi.ts";
import { checkCommand, commandTitle, overridesOf } from "../../world/commands.ts";
import { entitiesOf, entityNamer } from "../../world/entity-names.ts";
import type { World } from "../../world/world.ts";
import { type CommandEntry, type CommandOutcome, type Entry, outcomeId, outcomeOf } from "./entries.ts";

export function commandText({ name, args }: Pick<CommandEntry, "name" | "args">): string {
  return [name, ...Object.entries(args).map(([key, value]) => `${key}=${value}`)].join(" ");
}

/** The commands among `entries` that have no outcome yet. */
export async function openCommands(sql: Sql, log: string, entries: Entry[]): Promise<CommandEntry[]> {
  const open: CommandEntry[] = [];
  for (const entry of entries) {
    if (entry.kind === "command" && !(await readEntry(sql, log, outcomeId(entry)))) open.push(entry);
  }
  return open;
}

export function findEntity(entities: Map<string, number>, entity: string): number {
  const index = entities.get(entity);
  if (index !== undefined) return index;
  const names = [...entities.keys()].filter(Boolean);
  throw new OrixError(`There is no entity "${entity}". ${suggest(entity, names, "Check the name.")}`);
}

export type EntityFinder = (entity: string) => number;

/** Caches the names for a run of commands, and reads them again if one of those has spawned or retired an entity. */
export function entityFinder(world: World): EntityFinder {
  const nameOf = entityNamer(world);
  let entities = new Map<string, number>();
  return (entity) => {
    const index = entities.get(entity);
    if (index === undefined || world.typeOf(index) < 0 || nameOf(index) !== entity) entities = entitiesOf(world);
    return findEntity(entities, entity);
  };
}

/** Throws if the entity cannot take it. */
export function instructionOf(
  world: World,
  { name, args }: Pick<CommandEntry, "name" | "args">,
  entity: number,
): Instruction {
  const operands = checkCommand(world.schema, world.typeOf(entity), name, args);
  return { kind: Input.command, entity, operands: operands.map(String) };
}

/** A warning for the sender of a command that the world has just taken, or else "". */
export function warningOf(world: World, { kind, entity, operands }: Instruction): string {
  const command = kind === Input.command ? world.schema.commands[Number(operands[0])] : undefined;
  const isOverride = command?.output !== undefined && operands[1] !== "0";
  const isOver = isOverride && !overridesOf(world, entity).some(([title]) => title === commandTitle(command));
  return isOver ? "it ended at once, as an input that drives the output is absent; force holds it regardless" : "";
}

/** The outcome of a command that is too old to apply: it has expired, or predates the store (`sinceMs`). */
export function staleOutcomeOf(command: CommandEntry, utcMs: number, sinceMs: number): CommandOutcome | undefined {
  if (command.timeMs < sinceMs)
    return outcomeOf(command, "unconfirmed", utcMs, "it is older than the site's store, which is new or was restored");
  return command.expiresMs < utcMs ? outcomeOf(command, "expired", utcMs) : undefined;
}
