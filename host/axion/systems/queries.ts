// Queries: going over the entities that match, and adding whole columns for all of them at once.

import { isWritable } from "../lower/changes.ts";
import { populationOf } from "../lower/dependencies.ts";
import { bitOf, findMark } from "../lower/marks.ts";
import { needChild } from "../lower/names.ts";
import { entityNamed } from "../model/fields.ts";
import { type FieldNode, isRemovable, leavesOf, type Pack, topOf } from "../model/pack.ts";
import { needSymbol, type SymbolOf, symbolsOf } from "../model/symbols.ts";
import { describe, isQuantity, isVector } from "../model/types.ts";
import { fail, suggest } from "../syntax/place.ts";
import type { Name } from "../syntax/tree.ts";
import { holdersOf, isWatched } from "./accessors.ts";
import type { LibraryMember, Members } from "./library.ts";
import { importName } from "./library.ts";
import { type FieldAccess, marksOf } from "./traffic.ts";

interface Query {
  /** The arguments `tested` and `wanted` of assembly/kernel/queries.ts. */
  masks: string;
  /** The implied fields that decide which entities match. */
  reads: FieldNode[];
  /** The records that every match has, by the name that a system knows each by. */
  records: Map<string, FieldNode[]>;
}

export function resolveQuery(pack: Pack, { declaration: { name, selector } }: SymbolOf<"query">): Query {
  if (selector.ids.length > 0) fail(selector.ids[0].at, "A query selects by type, tags and components. Remove the id.");
  if (!selector.on && selector.with.length === 0)
    fail(name.at, `This query asks for nothing. Write "query ${name.text} with Position", or "on" a type.`);
  const entity = selector.on && entityNamed(pack, needSymbol(pack, selector.on, "entity").label);
  const marksNamed = (names: Name[]): string[] => names.map((each) => findMark(pack, entity, each).mark);
  const wanted = [...(entity ? [entity.root.symbol] : []), ...marksNamed(selector.with)];
  const bits = (marks: string[]): string => marks.map((mark) => bitOf(pack, mark, name.at)).join(" | ");
  const records = new Map(entity ? [[importName(entity.name), [entity.root]]] : []);
  for (const { label } of symbolsOf(pack, "component")) {
    const fields = holdersOf(pack, label).map(({ field }) => field);
    if (wanted.includes(fields[0]?.mark ?? "")) records.set(importName(label), fields);
  }
  const tested = [...wanted, ...marksNamed(selector.without)];
  const populations = (entity ? [entity] : pack.entities).map((each) => populationOf(pack, each));
  const reads = [...populations, ...tested.flatMap((mark) => marksOf(pack, mark))];
  return { masks: `${bits(tested)}, ${bits(wanted)}`, reads, records };
}

export function addQuery(members: Members, pack: Pack, traffic: FieldAccess, symbol: SymbolOf<"query">): void {
  const name = importName(symbol.label);
  const { masks, reads } = resolveQuery(pack, symbol);
  const reading = (code: string) => (): string[] => {
    for (const field of reads) traffic.reads.add(field);
    return [`return ${code};`];
  };
  const search = (verb: string, parameters: string[], code: string): void => {
    members.set(`${name}.${verb}`, { parameters, result: "i32", body: reading(code), disturbs: true });
  };
  search("first", [], `queries.after(queries.NONE, ${masks})`);
  search("next", ["entity: i32"], `entity < 0 ? queries.NONE : queries.after(entity, ${masks})`);
  search("count", [], `queries.size(${masks})`);
  members.set(`${name}.has`, {
    parameters: ["entity: i32"],
    result: "bool",
    body: reading(`queries.matches(entity, ${masks})`),
    inRow: reading(`queries.matchesIn(row, step, ${masks})`),
  });
}

/** A member as a sweep over the query `swept` calls it. */
export function inRow(pack: Pack, { parameters, result, inRow }: LibraryMember, swept: string): LibraryMember {
  const query = symbolsOf(pack, "query").find(({ label }) => importName(label) === swept)!;
  const known = new Set(resolveQuery(pack, query).records.keys());
  return { parameters: ["row: usize", "step: usize", ...parameters!], result, body: () => inRow!(known) };
}

/** The words that a path such as `Position.at` names, each with its twins in the other entity types. */
function columnsOf({ records }: Query, query: string, path: Name): FieldNode[][] {
  const [first, ...rest] = path.text.split(".");
  const holders =
    records.get(first) ??
    fail(
      path.at,
      `Not every entity of ${query} has ${first}. ${suggest(first, records.keys(), "Add it to the query.")}`,
    );
  const found = holders.map((record) =>
    leavesOf(rest.length > 0 ? needChild(record, { ...path, text: rest.join(".") }) : record),
  );
  const odd = found[0].find(({ type }) => !isQuantity(type) || type.kind === "int32");
  if (odd) fail(path.at, `"${odd.path}" is ${describe(odd.type)}. Name a fixed, an int64, a duration or a vector.`);
  const top = topOf(found[0][0]);
  if (isRemovable(top) && ![...records.values()].flat().includes(top))
    fail(path.at, `Not every entity of ${query} has "${top.path}". Add it to the query.`);
  return found[0].map((_, index) => found.map((leaves) => leaves[index]));
}

/** `Query.add(to, from)` and `Query.add(to, from, factor)`, whose first two arguments name fields. */
export function bulkAdd(
  pack: Pack,
  traffic: FieldAccess,
  symbol: SymbolOf<"query">,
  paths: Name[],
  isScaled: boolean,
): LibraryMember {
  const query = resolveQuery(pack, symbol);
  const [to, from] = paths.map((path) => columnsOf(query, symbol.label, path));
  const kinds = (columns: FieldNode[][]): string => columns.map(([{ type }]) => type.kind).join();
  if (kinds(to) !== kinds(from))
    fail(paths[1].at, `${paths[1].text} is not of the same type as ${paths[0].text}. Name two alike.`);
  const fixedField = to.flat().find((field) => !isWritable(field) || field.role === "output");
  if (fixedField) fail(paths[0].at, `A system cannot set "${fixedField.path}". Name a plain field.`);
  const body = (): string[] => {
    for (const field of [...from.flat(), ...query.reads]) traffic.reads.add(field);
    for (const field of to.flat()) traffic.writes.add(field);
    const lines: string[] = [];
    for (let index = 0; index < to.length; ) {
      // The axes of a vector adjoin, unless each is followed by the time of its reading. Two at once read the marks once.
      const [[target], [source]] = [to[index], from[index]];
      const isAxis = (field: FieldNode, next?: FieldNode[]): boolean =>
        isVector(field.parent!.type) && next?.[0].parent === field.parent && field.role !== "input";
      const words = isAxis(target, to[index + 1]) && isAxis(source, from[index + 1]) ? 2 : 1;
      lines.push(
        `queries.addColumns(${query.masks}, ${target.symbol}, ${source.symbol}, ${words}, ${isScaled ? "factor" : "fixed.ONE"});`,
      );
      index += words;
    }
    return isWatched(pack, to.flat()) ? [...lines, `queries.wakeEach(${query.masks});`] : lines;
  };
  return { parameters: isScaled ? ["factor: i64"] : [], result: "void", body };
}
