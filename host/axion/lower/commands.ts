// Commands: the declared ones, which rules react to, and the built-in override of each output.

import { ARGUMENT_WORDS_MAX, OVERRIDE_MS_MAX } from "../limits.ts";
import { entityNamed } from "../model/fields.ts";
import { decimalsOf, readNotes, textsOf } from "../model/notes.ts";
import type { FieldNode, Pack } from "../model/pack.ts";
import { needSymbol, type SymbolOf, symbolsOf } from "../model/symbols.ts";
import { BOOL, DURATION, describe, isQuantity, isText, isVector, isWord, resolveType } from "../model/types.ts";
import { type Argument, type CommandSchema, OVERRIDE, RELEASE, type ValueType, wordsOf } from "../schema.ts";
import { fail } from "../syntax/place.ts";
import type { FieldSyntax, Name } from "../syntax/tree.ts";
import { constant } from "./expressions.ts";
import { rangeOf } from "./ranges.ts";
import { ABSENT, call, type LoweredValue, type Scope } from "./scope.ts";

function describeArgument(pack: Pack, syntax: FieldSyntax): Argument {
  const { name, initial, derived, annotations } = syntax;
  const notes = readNotes(syntax);
  const type = resolveType(pack, syntax.type, notes);
  if (!(isWord(type) || isText(type) || isVector(type)) || type.kind === "ref") {
    fail(name.at, `"${name.text}" cannot be ${describe(type)}. Use a number, bool, enum, duration, text or vector.`);
  }
  const allowed = isText(type) ? ["capacity"] : isQuantity(type) || isVector(type) ? ["unit", "valid"] : [];
  const stray = derived ?? annotations.find((note) => !allowed.includes(note.name));
  if (stray) fail(stray.at, "Here a number can have @unit and @valid, and a text @capacity. Remove this.");
  const words = initial ? constant(initial, pack, type).words : undefined;
  if (notes.valid) {
    const [low, high] = rangeOf(isVector(type) ? { kind: "fixed" } : type, notes);
    if (words?.some((word) => word !== ABSENT && (word < low || word > high)))
      fail(initial!.at, "This default is outside @valid. Change one of them.");
  }
  const valid = notes.valid && (decimalsOf(notes.valid) as [string, string]);
  const optional = syntax.type.optional || undefined;
  return { name: name.text, type, unit: textsOf(notes.unit)[0], valid, optional, defaultWords: words?.map(String) };
}

/** Values that cross the edge of a world, each as a host checks it. */
export function describeArguments(pack: Pack, owner: Name, fields: FieldSyntax[]): Argument[] {
  const twin = fields.find(({ name }, index) => fields.findIndex((other) => other.name.text === name.text) < index);
  if (twin) fail(twin.name.at, `${owner.text} already has a field "${twin.name.text}". Rename one of them.`);
  const args = fields.map((field) => describeArgument(pack, field));
  if (wordsOf(recordOf(owner.text, args)) <= ARGUMENT_WORDS_MAX) return args;
  return fail(owner.at, `These fields take over ${8 * ARGUMENT_WORDS_MAX} bytes. Lower a @capacity, or drop some.`);
}

export function recordOf(name: string, args: Argument[]): ValueType {
  return { kind: "record", name, members: args.map(({ name, type }) => ({ name, type })) };
}

/** The arguments of the open input, from its word `first` on. */
export function givenValue(name: string, args: Argument[], first = 0): LoweredValue {
  const type = recordOf(name, args);
  return { type, words: Array.from({ length: wordsOf(type) }, (_, index) => call("commands.word", first + index)) };
}

export function declareCommands(pack: Pack): void {
  for (const { label, declaration } of symbolsOf(pack, "command")) {
    const { name, on, fields } = declaration;
    if (label === OVERRIDE || label === RELEASE)
      fail(name.at, `"${label}" is a built-in command. Choose another name.`);
    const entity = entityNamed(pack, needSymbol(pack, on, "entity").label);
    const command = { name: label, type: entity.number - 1, args: describeArguments(pack, name, fields) };
    entity.derive.push(`${call("commands.acknowledge", pack.commands.push(command) - 1)};`);
  }
}

/** The index of the command that a rule names, which must be for the rule's entity type. */
export function commandFor({ pack, entity }: Scope, name: Name): number {
  const symbol: SymbolOf<"command"> = needSymbol(pack, name, "command");
  const index = symbolsOf(pack, "command").indexOf(symbol);
  const { name: owner } = pack.entities[pack.commands[index].type];
  if (owner === entity!.name) return index;
  return fail(name.at, `"${symbol.label}" is a command for ${owner}, not ${entity!.name}. Put this rule on ${owner}.`);
}

export function overrideCommand(type: number, { path, type: valueType, notes }: FieldNode): CommandSchema {
  const args: Argument[] = [
    { name: "for", type: DURATION, valid: ["1", String(OVERRIDE_MS_MAX)] },
    { name: "force", type: BOOL, defaultWords: ["0"] },
    { name: "value", type: valueType, unit: textsOf(notes.unit)[0] },
  ];
  return { name: OVERRIDE, type, output: path, args };
}
