// The typed accessors of a pack's fields, such as `Visitor.energy.get`. Each checks its entity, so none can go astray.

import { isWritable } from "../lower/changes.ts";
import { bitOf } from "../lower/marks.ts";
import { block } from "../lower/scope.ts";
import { type FieldNode, isRemovable, leavesOf, type Pack, placeOf, symbolFor, topOf } from "../model/pack.ts";
import { isCollection, isWord } from "../model/types.ts";
import type { ValueType } from "../schema.ts";
import type { LibraryMember, Members } from "./library.ts";
import type { FieldAccess } from "./traffic.ts";

/** Whose fields are reached, and how. */
export interface Owner {
  /** Code that says whether `entity` has the fields. The world's own need none. */
  guard?: () => string;
  /** The same field in each entity type that has it. */
  twins: (leaf: FieldNode) => FieldNode[];
}

export function typeName({ kind }: ValueType): string {
  return kind === "bool" ? "bool" : "i64";
}

export function toWord(type: ValueType, name: string): string {
  if (type.kind === "int32") return `integers.narrow(${name})`;
  return type.kind === "bool" ? `<i64>${name}` : name;
}

export function fromWord(type: ValueType, word: string): string {
  return type.kind === "bool" ? `isTrue(${word})` : word;
}

/** Whether any rule or derived field must see a change to these. */
export function isWatched(pack: Pack, fields: FieldNode[]): boolean {
  return pack.entities.some(({ watched }) => fields.some((field) => watched.has(field)));
}

export const WAKE = "lifecycle.wake(queries.refOf(entity));";

export function addAccessors(
  members: Members,
  pack: Pack,
  traffic: FieldAccess,
  name: string,
  record: FieldNode,
  owner: Owner,
): void {
  for (const leaf of leavesOf(record)) {
    const { type, symbol } = leaf;
    if (leaf.notes.encrypted) continue;
    const path = `${name}.${leaf.path.slice(record.path ? record.path.length + 1 : 0)}`;
    const own = owner.guard ? ["entity: i32"] : [];
    const top = topOf(leaf);
    const guards = (known?: Set<string>): string[] => [
      ...(owner.guard && !known?.has(name) ? [owner.guard()] : []),
      ...(top !== record && isRemovable(top) && pack.marks.includes(top.mark!)
        ? [`queries.hasMark(entity, ${bitOf(pack, top.mark!, placeOf(top))})`]
        : []),
    ];
    const reading = (as: ValueType, word: string, tests: string[]): string[] => {
      for (const twin of owner.twins(leaf)) traffic.reads.add(twin);
      return [`return ${fromWord(as, tests.length > 0 ? `${tests.join(" && ")} ? ${word} : ABSENT` : word)};`];
    };
    const writing = (lines: string[], tests: string[]): string[] => {
      for (const twin of owner.twins(leaf)) traffic.writes.add(twin);
      const notice = owner.guard
        ? isWatched(pack, owner.twins(leaf))
          ? [WAKE]
          : []
        : isCollection(type)
          ? ["globals.touch();"]
          : [];
      return block(`if (${tests.join(" && ") || "true"})`, [...lines, ...notice]);
    };
    const reader = (verb: string, parameters: string[], as: ValueType, word: string): void => {
      const body = (): string[] => reading(as, word, guards());
      members.set(`${path}.${verb}`, { parameters: [...own, ...parameters], result: typeName(as), body });
    };
    const writer = (verb: string, parameters: string[], ...lines: string[]): void => {
      if (!isWritable(leaf) || leaf.role === "output") return;
      const body = (): string[] => writing(lines, ["gas.isLeft()", ...guards()]);
      members.set(`${path}.${verb}`, { parameters: [...own, ...parameters], result: "void", body });
    };

    const first = owner.guard ? `getOf(entity, ${symbol})` : `globals.read(${symbol})`;
    if (isWord(type)) {
      reader("get", [], type, first);
      const word = toWord(type, "value");
      writer(
        "set",
        [`value: ${typeName(type)}`],
        owner.guard ? `setOf(entity, ${symbol}, ${word});` : `globals.write(${symbol}, ${word});`,
      );
      const inRows: Record<string, LibraryMember["inRow"]> = {
        get: (known) => reading(type, `getIn(row, step, ${symbol})`, guards(known)),
        set: (known) => writing([`setIn(row, step, ${symbol}, ${word});`], guards(known)),
      };
      for (const [verb, inRow] of Object.entries(inRows)) {
        const made = members.get(`${path}.${verb}`);
        if (made) Object.assign(made, { isFixed: type.kind === "fixed", inRow: owner.guard && inRow });
      }
    }
    if (!isCollection(type) || !isWord(type.item)) continue;
    const place = owner.guard ? `cellOf(entity, ${symbol}), stride()` : `globals.address(${symbol}), 8`;
    const { item, capacity, kind } = type;
    const key = type.kind === "map" ? type.key : item;
    const [keyParameter, keyWord] = [`key: ${typeName(key)}`, toWord(key, "key")];
    const [valueParameter, valueWord] = [`value: ${typeName(item)}`, toWord(item, "value")];
    const stored = (call: string): string => `lifecycle.checkStored(${call});`;
    reader("length", [], { kind: "int64" }, `<i64>(<i32>${first})`);
    reader("at", ["index: i64"], key, `lists.listGet(${place}, index)`);
    reader("has", [keyParameter], { kind: "bool" }, `items.contains(${place}, ${keyWord})`);
    writer("clear", [], `${kind === "map" ? "maps.mapClear" : "lists.listClear"}(${place}, ${capacity});`);
    if (kind === "map") {
      reader("get", [keyParameter], item, `maps.mapGet(${place}, ${capacity}, ${keyWord})`);
      writer(
        "set",
        [keyParameter, valueParameter],
        stored(`maps.mapSet(${place}, ${capacity}, ${keyWord}, ${valueWord})`),
      );
      writer("remove", [keyParameter], `maps.mapRemove(${place}, ${capacity}, ${keyWord});`);
      continue;
    }
    writer(
      "add",
      [valueParameter],
      stored(`${kind === "set" ? "sets.setAdd" : "lists.listPush"}(${place}, ${capacity}, ${valueWord})`),
    );
    writer("remove", [valueParameter], `sets.setRemove(${place}, ${valueWord});`);
    writer("shuffle", [], `lists.listShuffle(${place});`);
    if (kind === "list")
      writer("set", ["index: i64", valueParameter], stored(`lists.listSet(${place}, index, ${valueWord})`));
  }
}

/** The field that holds a component, in each entity type that has one. */
export function holdersOf(pack: Pack, label: string): { entity: Pack["entities"][number]; field: FieldNode }[] {
  return pack.entities.flatMap((entity) =>
    entity.root.children.filter(({ mark }) => mark === symbolFor(label)).map((field) => ({ entity, field })),
  );
}
