// Notes each way in which a value passes from one entity to another, or through something that is no field.
// emit/failsafe.ts follows these from each output to the inputs and the clock that drive it.

import { type Dependency, type Entity, type FieldNode, type Pack, standIn } from "../model/pack.ts";
import { code, type Scope, type Word } from "./scope.ts";

const NOWHERE = { file: "", line: 0, column: 0 };

function implied(pack: Pack, name: string): FieldNode {
  if (!pack.implied.has(name)) pack.implied.set(name, standIn(name, "implied", { kind: "bool" }, NOWHERE));
  return pack.implied.get(name)!;
}

/** The local time. */
export function clockOf(pack: Pack): FieldNode {
  return implied(pack, "clock");
}

/** Whether an entity has a tag or an optional component. */
export function markOf(pack: Pack, entity: Entity, mark: string): FieldNode {
  return implied(pack, `mark ${entity.name} ${mark}`);
}

/** Which entities of a type there are. */
export function populationOf(pack: Pack, entity: Entity): FieldNode {
  return implied(pack, `population ${entity.name}`);
}

/** The arrival of a kind of message, and what it holds. */
export function mailOf(pack: Pack, kind: number): FieldNode {
  return implied(pack, `message ${kind}`);
}

/** Whether a rule is on. `isUndecided` is code that says that it is on only because its end is unknown. */
export function latchOf(isUndecided: string): FieldNode {
  return { ...standIn("latch", "implied", { kind: "bool" }, NOWHERE), isUndecided };
}

/** A value that is read from another entity. */
export function remote(dependency: Dependency): FieldNode {
  return { ...standIn("remote", "summary", { kind: "bool" }, NOWHERE), dependencies: [dependency] };
}

/** The code of a ref, if it can be worked out again after the rules: it has no local, message or draw in it. */
export function repeatable(ref: Word): string | undefined {
  return /(?<![\w$])\w+\$\d|messages\.|commands\./.test(code(ref)) ? undefined : code(ref);
}

/** Notes that what `scope` has read goes into `field`, which other entities can see. */
export function noteDependency(scope: Scope, field: FieldNode, target?: string): void {
  const { entity, reads, named } = scope;
  if (entity) field.dependencies.push({ entity, reads: new Set(reads), named, target });
}
