// When systems run. host/axion/systems reads their source.

import { entityNamed } from "../model/fields.ts";
import { type Pack, symbolFor } from "../model/pack.ts";
import { needSymbol, type SymbolOf, symbolsOf, WORLD } from "../model/symbols.ts";
import { describe, isVector, isWord, resolveType } from "../model/types.ts";
import type { ValueType } from "../schema.ts";
import { fail } from "../syntax/place.ts";
import type { CallSyntax } from "../syntax/tree.ts";
import { lowerAs } from "./expressions.ts";
import { checkForm } from "./forms.ts";
import { everyCode } from "./schedule.ts";
import { block, call, newScope, type Scope } from "./scope.ts";

export function runnerOf({ label }: SymbolOf<"system">): string {
  return `${symbolFor(label)}$$run`;
}

/** The parameters that stand for a value, with their types. Undefined for one that is not a word or a vector. */
export function parametersOf(name: string, type: ValueType): [name: string, type: ValueType][] | undefined {
  if (isWord(type)) return [[`$${name}`, type]];
  return type.kind === "record" && isVector(type)
    ? type.members.map((axis) => [`$${name}$${axis.name}`, axis.type])
    : undefined;
}

export function systemParameters(
  pack: Pack,
  { declaration: { parameters } }: SymbolOf<"system">,
): [name: string, type: ValueType][] {
  return parameters.flatMap(({ name, type: syntax, annotations, initial, derived }, index) => {
    if (annotations.length > 0 || initial || derived)
      fail(name.at, "A parameter has only a name and a type. Remove the rest.");
    if (parameters.findIndex((other) => other.name.text === name.text) < index)
      fail(name.at, `"${name.text}" is here twice. Rename one.`);
    const type = resolveType(pack, syntax);
    return parametersOf(name.text, type) ?? fail(name.at, `A system cannot take ${describe(type)}. Put it in a field.`);
  });
}

function noteCaller({ pack, entity, reads, named }: Scope, system: SymbolOf<"system">): void {
  pack.callers.set(system, [...(pack.callers.get(system) ?? []), { entity: entity!, reads: new Set(reads), named }]);
}

export function scheduleSystems(pack: Pack): void {
  for (const system of symbolsOf(pack, "system")) {
    const { name, on, every, parameters } = system.declaration;
    if (every && parameters.length > 0)
      fail(every.at, 'A system with parameters is run by "call". Remove them, or "every".');
    if (!every && (!on || parameters.length > 0)) continue;
    const entity = entityNamed(pack, needSymbol(pack, on ?? { text: WORLD, at: name.at }, "entity").label);
    const scope = newScope(pack, "standing", { entity, owner: system.label });
    const due = every ? everyCode(every, scope) : "true";
    noteCaller(scope, system);
    entity.systems.push(...scope.lines, ...block(`if (${due})`, [`${call(runnerOf(system))};`, "acted = true;"]));
  }
}

export function lowerSystemCall(node: CallSyntax, scope: Scope): void {
  const { pack } = scope;
  const system = needSymbol(pack, { text: node.name, at: node.at }, "system");
  const { on, parameters } = system.declaration;
  if (on && needSymbol(pack, on, "entity").label !== scope.entity!.name) {
    fail(node.at, `${node.name} runs on ${on.text}, and this rule on ${scope.entity!.name}. Send a message instead.`);
  }
  checkForm(node, parameters.map(({ name }) => name.text).join(", "));
  const words = node.args.flatMap((arg, index) => lowerAs(arg, scope, resolveType(pack, parameters[index].type)).words);
  noteCaller(scope, system);
  scope.lines.push(`${call(runnerOf(system), ...words)};`);
}
