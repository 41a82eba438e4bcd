// What one entity knows of the others. Each entity updates the world's summary at the end of its own tick,
// so that reading one takes the same work in a world of any size.

import { entityNamed, keyOf } from "../model/fields.ts";
import { type Entity, type FieldNode, reserve, standIn, symbolFor } from "../model/pack.ts";
import { findSymbol } from "../model/symbols.ts";
import { BOOL, describe, FIXED, INT, isInteger, isQuantity } from "../model/types.ts";
import { fail, type SourcePosition } from "../syntax/place.ts";
import type { CallSyntax, Expression, Name } from "../syntax/tree.ts";
import { coerce } from "./coerce.ts";
import { populationOf } from "./dependencies.ts";
import { lower, lowerWord } from "./expressions.ts";
import { declaredName } from "./names.ts";
import {
  ABSENT,
  block,
  call,
  code,
  isTrue,
  type LoweredValue,
  needEntity,
  newScope,
  offset,
  remember,
  type Scope,
} from "./scope.ts";

const AGGREGATES = ["count", "sum", "mean", "lowest", "highest"];

/** Splits `head.a.b` into what `match` makes of its head, and `a.b`. */
function split<Head>(
  expression: Expression,
  match: (head: Expression) => Head | undefined,
): [Head, Expression?] | undefined {
  const head = match(expression);
  if (head) return [head];
  const found = expression.kind === "member" && split(expression.object, match);
  if (!found) return undefined;
  const [owner, object] = found;
  return [owner, object ? { ...expression, object } : { kind: "name", ...expression.name }];
}

/** Makes a summary, unless the pack has the same already, and notes that `scope` reads it. Its one dependency is its source. */
function summary(
  scope: Scope,
  entity: Entity,
  syntax: unknown,
  at: SourcePosition,
  make: (source: Scope) => FieldNode,
): FieldNode {
  const reader = needEntity(scope, at, "Another entity");
  const key = JSON.stringify([entity.name, syntax], (name, value) =>
    name === "at" ? undefined : typeof value === "bigint" ? `${value}` : value,
  );
  let field = scope.pack.summaries.get(key);
  if (!field) {
    const source = newScope(scope.pack, "standing", { entity, owner: "world", depth: scope.depth + 1 });
    field = make(source);
    field.dependencies.push({ entity, reads: source.reads, named: source.named });
    source.reads.add(populationOf(scope.pack, entity));
    entity.publish.push(...source.lines);
    scope.pack.summaries.set(key, field);
  }
  scope.reads.add(field);
  if (scope.phase === "standing") reader.watched.add(field);
  return field;
}

export function aggregate(node: CallSyntax, scope: Scope): LoweredValue | undefined {
  const { pack } = scope;
  const { name, at, args, where } = node;
  const entityOf = (head: Expression): Entity | undefined => {
    const declared = declaredName(head, scope);
    const symbol = declared && findSymbol(pack, declared, "entity");
    return symbol && entityNamed(pack, symbol.label);
  };
  const found = AGGREGATES.includes(name) && args[0] && split(args[0], entityOf);
  if (!found) return undefined;
  const [entity, path] = found;
  if (args.length > 1 || node.options.length > 0 || (!path && name !== "count")) {
    fail(at, `This is not how an aggregate is written. Write ${name}(${entity.name}.field where condition).`);
  }
  const isExtreme = name.endsWith("est");
  const field = summary(scope, entity, [name, path, where], at, (source) => {
    let value: LoweredValue = path ? lower(path, source) : { type: INT, words: [1n] };
    if (name !== "count" && !isQuantity(value.type))
      fail(at, `${name} takes a number or a duration, not ${describe(value.type)}. Use count with "where".`);
    if (isInteger(value.type)) value = coerce(source, value, name === "mean" ? FIXED : INT, at);
    const share = where
      ? `${isTrue(lowerWord(where, source, BOOL))} ? ${code(value.words[0])} : ABSENT`
      : value.words[0];
    const total = reserve(pack.world, `${symbolFor(entity.name)}$$${name}`, 3);
    const column = remember(source, name, 1);
    const update = (word: typeof share): string =>
      `${isExtreme ? call("aggregates.rank", total, column, word, String(name === "lowest")) : call("aggregates.tally", total, column, word)};`;
    source.lines.push(update(share));
    entity.withdraw.push(update(ABSENT));
    return { ...standIn(total, "summary", name === "count" ? INT : value.type, at), path: column };
  });
  const word = isExtreme
    ? call("aggregates.extreme", field.symbol, field.path, entity.number, String(name === "lowest"))
    : call(`aggregates.${name}`, field.symbol);
  // An entity whose input is absent drops out of a mean or an extreme of that input, and the others still tell.
  // It would falsify a count or a sum, and any other field of it may keep an old value.
  const [dependency] = field.dependencies;
  const isOfInputs = [...dependency.reads].every(({ role }) => ["input", "setting", "key", "implied"].includes(role));
  if ((isExtreme || name === "mean") && isOfInputs) dependency.absence = word;
  return { type: field.type, words: [word] };
}

/** `Weather("roof").temperature`. */
export function namedEntityField(expression: Expression, scope: Scope): LoweredValue | undefined {
  const found = split(expression, (head) => {
    if (head.kind !== "call" || head.args.length !== 1 || head.args[0].kind !== "string") return undefined;
    const symbol = findSymbol(scope.pack, { text: head.name, at: head.at }, "entity");
    return symbol && { entity: entityNamed(scope.pack, symbol.label), id: head.args[0] };
  });
  return found && namedEntity(scope, found[0].entity, found[0].id, found[1]!);
}

export function isNamed(scope: Scope, id: Name): string {
  const entity = scope.entity!;
  const key =
    keyOf(entity) ?? fail(id.at, `${entity.name} has no @key, so its entities have no ids. Add "@key id: string".`);
  const left: Expression = { kind: "name", text: key.path, at: id.at };
  const test: Expression = { kind: "binary", operator: "==", left, right: { ...id, kind: "string" }, at: id.at };
  return isTrue(lowerWord(test, { ...scope, record: entity.root, locals: new Map() }, BOOL));
}

export function namedEntity(scope: Scope, entity: Entity, id: Name, path: Expression): LoweredValue {
  const { pack } = scope;
  const field = summary(scope, entity, [id.text, path], id.at, (source) => {
    const { type, words } = lower(path, source);
    const copy = reserve(pack.world, `${symbolFor(entity.name)}$$named`, words.length);
    const write = (values: typeof words): string[] =>
      values.map((word, index) => `${call("globals.write", offset(copy, index), word)};`);
    source.named = isNamed(source, id);
    const test = `if (${source.named})`;
    const absent = write(words.map(() => ABSENT));
    source.lines.push(...block(test, write(words)));
    entity.withdraw.push(...block(test, absent));
    pack.populate.push(...absent);
    return standIn(copy, "summary", type, id.at);
  });
  return {
    type: field.type,
    words: Array.from({ length: pack.world.get(field.symbol)! }, (_, index) =>
      call("globals.read", offset(field.symbol, index)),
    ),
  };
}
