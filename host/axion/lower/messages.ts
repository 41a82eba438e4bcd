import type { Pack } from "../model/pack.ts";
import { fieldsOf, type SymbolOf, symbolsOf } from "../model/symbols.ts";
import { declaredType } from "../model/types.ts";
import { type ValueType, wordsOf } from "../schema.ts";
import { fail, suggest } from "../syntax/place.ts";
import type { Assignment } from "../syntax/tree.ts";
import { absentValue } from "./coerce.ts";
import { constant, lowerAs } from "./expressions.ts";
import { zeroOf } from "./fields.ts";
import { bindAll, call, type LoweredValue, type Scope, type Word } from "./scope.ts";

/** Kinds count from 1. */
export function messageKind(pack: Pack, symbol: SymbolOf<"message">): number {
  return symbolsOf(pack, "message").indexOf(symbol) + 1;
}

export function messageType(pack: Pack, symbol: SymbolOf<"message">): ValueType & { kind: "record" } {
  return declaredType(pack, symbol, symbol.declaration.name.at) as ValueType & { kind: "record" };
}

export function checkGiven(owner: string, members: { name: string }[], given: Assignment[]): void {
  const names = members.map(({ name }) => name);
  for (const { path } of given) {
    if (!names.includes(path.text))
      fail(path.at, `${owner} has no field "${path.text}". ${suggest(path.text, names, "Remove it.")}`);
  }
}

/** The words of a message, with defaults for the fields that `given` leaves out. */
export function payloadOf(scope: Scope, symbol: SymbolOf<"message">, given: Assignment[]): Word[] {
  const { pack } = scope;
  const { members } = messageType(pack, symbol);
  checkGiven(symbol.label, members, given);
  return fieldsOf(pack, symbol).flatMap(({ name, initial, derived, annotations, type: { optional } }, index) => {
    if (derived || annotations.some((note) => note.name !== "capacity")) {
      fail(name.at, "A message's field has only a type, a @capacity and a default. Remove the rest.");
    }
    const { type } = members[index];
    const value = given.findLast(({ path }) => path.text === name.text)?.value;
    if (value) return bindAll(scope, lowerAs(value, scope, type), name.text).words;
    return (initial ? constant(initial, pack, type) : optional ? absentValue(type) : zeroOf(type)).words;
  });
}

/** The message that is being delivered. */
export function received(pack: Pack, symbol: SymbolOf<"message">): LoweredValue {
  const type = messageType(pack, symbol);
  return { type, words: Array.from({ length: wordsOf(type) }, (_, index) => call("messages.word", index)) };
}
