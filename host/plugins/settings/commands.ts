// What the site that applies a command makes of it.

import { suggest } from "../../axion/syntax/place.ts";
import { OrixError } from "../../base/errors.ts";
import type { Instruction } from "../../sync/directives.ts";
import { Input } from "../../world/abi.ts";
import { checkCommand, commandTitle, overridesOf } from "../../world/commands.ts";
import { entitiesOf, entityNamer } from "../../world/entity-names.ts";
import type { World } from "../../world/world.ts";
import { type Command, type Outcome, outcomeOf } from "./entries.ts";

export function commandText({ name, args }: Pick<Command, "name" | "args">): string {
  return [name, ...Object.entries(args).map(([key, value]) => `${key}=${value}`)].join(" ");
}

export function findEntity(entities: Map<string, number>, entity: string): number {
  const index = entities.get(entity);
  if (index !== undefined) return index;
  const names = [...entities.keys()].filter(Boolean);
  throw new OrixError(`There is no entity "${entity}". ${suggest(entity, names, "Check the name.")}`);
}

export type Finder = (entity: string) => number;

/** For many commands in a row, each of which may make or end entities. */
export function entityFinder(world: World): Finder {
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
  { name, args }: Pick<Command, "name" | "args">,
  entity: number,
): Instruction {
  const operands = checkCommand(world.schema, world.typeOf(entity), name, args);
  return { kind: Input.command, entity, operands: operands.map(String) };
}

/** What its sender should know of a command that the world has just taken. */
export function remarkOn(world: World, { kind, entity, operands }: Instruction): string {
  const command = kind === Input.command ? world.schema.commands[Number(operands[0])] : undefined;
  const isOverride = command?.output !== undefined && operands[1] !== "0";
  const isOver = isOverride && !overridesOf(world, entity).some(([title]) => title === commandTitle(command));
  return isOver ? "it ended at once, as an input that drives the output is absent; force holds it regardless" : "";
}

/** Why a command that has not been passed on must not be, if it must not. */
export function verdictOn(command: Command, utcMs: number, sinceMs: number): Outcome | undefined {
  if (command.timeMs < sinceMs)
    return outcomeOf(command, "unconfirmed", utcMs, "it is older than the site's store, which is new or was restored");
  return command.expiresMs < utcMs ? outcomeOf(command, "expired", utcMs) : undefined;
}
