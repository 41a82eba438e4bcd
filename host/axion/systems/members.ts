// What a system can import from "orix" because the pack declares it.

import { mailOf, populationOf } from "../lower/dependencies.ts";
import { constantNamed } from "../lower/expressions.ts";
import { bitOf, componentFunction, MARKS } from "../lower/marks.ts";
import { messageKind, messageType } from "../lower/messages.ts";
import { ABSENT, block } from "../lower/scope.ts";
import { parametersOf } from "../lower/systems.ts";
import { gridSize, zoneCentre } from "../lower/zones.ts";
import { entityNamed } from "../model/fields.ts";
import { type FieldNode, isRemovable, leavesOf, type Pack, symbolFor } from "../model/pack.ts";
import { type SymbolOf, symbolsOf } from "../model/symbols.ts";
import { declaredType, isVector, isWord, VEC2 } from "../model/types.ts";
import type { ValueType } from "../schema.ts";
import { addAccessors, fromWord, holdersOf, isWatched, toWord, typeName, WAKE } from "./accessors.ts";
import { constantMember, importName, library, type Members, member } from "./library.ts";
import { addQuery } from "./queries.ts";
import { type FieldAccess, marksOf } from "./traffic.ts";

const ENTITY = "entity: i32";

export function membersOf(pack: Pack, traffic: FieldAccess): Members {
  const members = library();
  const alone = (leaf: FieldNode): FieldNode[] => [leaf];
  const discard = (): string[] => {
    pack.destroys = true;
    for (const entity of pack.entities) traffic.writes.add(populationOf(pack, entity));
    return ["if (gas.isLeft()) lifecycle.discard(queries.refOf(entity));"];
  };
  members.set("destroy", { parameters: [ENTITY], result: "void", body: discard, disturbs: true });
  for (const symbol of symbolsOf(pack, "entity")) {
    const entity = entityNamed(pack, symbol.label);
    const name = importName(symbol.label);
    const guard = (): string => `queries.isOfType(entity, ${entity.number})`;
    const spawn = (): string[] => {
      pack.spawns = pack.recurs = true;
      traffic.writes.add(populationOf(pack, entity));
      const ticks = [entity.derive, entity.systems, entity.conditions, entity.publish].some(
        (lines) => lines.length > 0,
      );
      return [`return queries.spawn(${entity.number}, ${ticks});`];
    };
    addAccessors(members, pack, traffic, name, entity.root, { guard, twins: alone });
    members.set(`${name}.is`, member([ENTITY], "bool", `return ${guard()};`));
    members.set(`${name}.spawn`, { parameters: [], result: "i32", body: spawn, disturbs: true });
  }
  for (const symbol of symbolsOf(pack, "config", "global")) {
    const guard = symbol.declaration.kind === "config" ? () => "queries.refOf(entity) != ABSENT" : undefined;
    addAccessors(members, pack, traffic, importName(symbol.label), pack.roots.get(symbol)!, { guard, twins: alone });
  }
  for (const symbol of symbolsOf(pack, "component", "tag")) addMark(members, pack, traffic, symbol);
  for (const symbol of symbolsOf(pack, "query")) addQuery(members, pack, traffic, symbol);
  for (const symbol of symbolsOf(pack, "message")) addMessage(members, pack, traffic, symbol);
  for (const symbol of symbolsOf(pack, "grid")) addGrid(members, pack, traffic, symbol);
  addConstants(members, pack);
  return members;
}

function addMark(
  members: Members,
  pack: Pack,
  traffic: FieldAccess,
  { label, declaration }: SymbolOf<"component" | "tag">,
): void {
  const name = importName(label);
  const bit = (): string => bitOf(pack, symbolFor(label), declaration.name.at);
  const guard = (): string => `queries.hasMark(entity, ${bit()})`;
  const holders = holdersOf(pack, label);
  const optional = holders.filter(({ field }) => isRemovable(field));
  const marks = marksOf(pack, symbolFor(label));
  const has = (): string[] => {
    for (const mark of marks) traffic.reads.add(mark);
    return [`return ${guard()};`];
  };
  members.set(`${name}.has`, { parameters: [ENTITY], result: "bool", body: has });
  if (holders.length > 0) {
    const twins = (leaf: FieldNode): FieldNode[] =>
      holders.flatMap(({ field }) => leavesOf(field).filter(({ symbol }) => symbol === leaf.symbol));
    addAccessors(members, pack, traffic, name, holders[0].field, { guard, twins });
  }
  if (declaration.kind === "component" && optional.length === 0) return;
  for (const verb of ["add", "remove"] as const) {
    const body = (): string[] => {
      for (const field of [MARKS, ...marks]) traffic.writes.add(field);
      const tagged = `queries.changeMark(entity, ${bit()}, ${verb === "add"});`;
      const changes = optional.flatMap(({ entity, field }) =>
        block(`if (queries.isOfType(entity, ${entity.number}))`, [
          "refs.visit(entity);",
          `${componentFunction(entity, field, verb)}();`,
          "refs.leave();",
        ]),
      );
      const isSeen = isWatched(pack, [MARKS, ...optional.flatMap(({ field }) => leavesOf(field))]);
      return [
        "if (!gas.isLeft()) return;",
        ...(declaration.kind === "tag" ? [tagged] : changes),
        ...(isSeen ? [WAKE] : []),
      ];
    };
    const disturbs = verb === "remove" && declaration.kind === "component";
    members.set(`${name}.${verb}`, { parameters: [ENTITY], result: "void", body, disturbs });
  }
}

function addMessage(members: Members, pack: Pack, traffic: FieldAccess, symbol: SymbolOf<"message">): void {
  const groups = messageType(pack, symbol).members.map(({ name, type }) => parametersOf(name, type));
  if (groups.includes(undefined)) return;
  const words = groups.flatMap((group) => group!);
  const body = (): string[] => {
    pack.sends = pack.recurs = true;
    traffic.writes.add(mailOf(pack, messageKind(pack, symbol)));
    return [
      `if (!gas.isLeft() || !messages.post(${messageKind(pack, symbol)}, queries.refOf(to))) return;`,
      ...words.map(([name, type], index) => `messages.put(${index}, ${toWord(type, name)});`),
    ];
  };
  const parameters = ["to: i32", ...words.map(([name, type]) => `${name}: ${typeName(type)}`)];
  members.set(`${importName(symbol.label)}.send`, { parameters, result: "void", body });
}

function addGrid(members: Members, pack: Pack, traffic: FieldAccess, symbol: SymbolOf<"grid">): void {
  const name = importName(symbol.label);
  const { width, height, cell: size } = gridSize(pack, symbol);
  const field = pack.roots.get(symbol)!;
  const cell = `grids.cellAt(${field.symbol}, ${width}, ${height}, x, y)`;
  const read = (): string[] => {
    traffic.reads.add(field);
    return [`return ${fromWord(field.type, `grids.read(${cell})`)};`];
  };
  const write = (): string[] => {
    traffic.writes.add(field);
    return [`if (gas.isLeft()) grids.write(${cell}, ${toWord(field.type, "value")});`];
  };
  members.set(`${name}.width`, constantMember("i32", `${width}`));
  members.set(`${name}.height`, constantMember("i32", `${height}`));
  members.set(
    `${name}.indexOf`,
    member(["coordinate: i64"], "i64", `return integers.mulDivFloor(1, coordinate, ${size});`),
  );
  members.set(`${name}.get`, { parameters: ["x: i64", "y: i64"], result: typeName(field.type), body: read });
  members.set(`${name}.set`, {
    parameters: ["x: i64", "y: i64", `value: ${typeName(field.type)}`],
    result: "void",
    body: write,
  });
}

function addConstants(members: Members, pack: Pack): void {
  const literal = (word: bigint): string => (word === ABSENT ? "i64.MIN_VALUE" : `${word}`);
  const add = (name: string, type: ValueType, words: bigint[]): void => {
    if (isWord(type))
      members.set(
        name,
        constantMember(typeName(type), type.kind === "bool" ? `${words[0] === 1n}` : literal(words[0])),
      );
    if (isVector(type))
      for (const [axis, word] of words.entries())
        members.set(`${name}.${"xyz"[axis]}`, constantMember("i64", literal(word)));
  };
  for (const symbol of symbolsOf(pack, "const")) {
    const { type, words } = constantNamed(pack, symbol, symbol.declaration.name);
    add(importName(symbol.label), type, words as bigint[]);
  }
  for (const symbol of symbolsOf(pack, "enum")) {
    const type = declaredType(pack, symbol, symbol.declaration.name.at) as ValueType & { kind: "enum" };
    for (const [name, number] of Object.entries(type.members))
      add(`${importName(symbol.label)}.${name}`, type, [BigInt(number)]);
  }
  for (const symbol of symbolsOf(pack, "zone")) {
    const name = importName(symbol.label);
    add(`${name}.centre`, VEC2, zoneCentre(pack, symbol));
    members.set(
      `${name}.contains`,
      member(["x: i64", "y: i64"], "bool", `return isTrue(${symbolFor(symbol.label)}$$contains(x, y));`),
    );
  }
}
