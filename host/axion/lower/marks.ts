// Tags and components, as bits of one column. A pack that asks about none has no such column.

import { MARKS_MAX } from "../limits.ts";
import { childOf } from "../model/fields.ts";
import { type Entity, type FieldNode, isRemovable, type Pack, standIn, symbolFor } from "../model/pack.ts";
import { findSymbol, symbolsOf } from "../model/symbols.ts";
import { fail, type SourcePosition, suggest } from "../syntax/place.ts";
import type { Name } from "../syntax/tree.ts";
import { markOf } from "./dependencies.ts";
import { call, type Scope } from "./scope.ts";

/** Stands for the column among what a rule reads and sets. */
export const MARKS = standIn("MARKS", "state", { kind: "int64" }, { file: "", line: 0, column: 0 });

/** The generated constant that holds the mark's bit. */
export function bitOf(pack: Pack, mark: string, at: SourcePosition): string {
  if (!pack.marks.includes(mark) && pack.marks.push(mark) > MARKS_MAX) {
    fail(at, `A pack can tell apart at most ${MARKS_MAX} tags and optional components. Use bool fields for some.`);
  }
  return `${mark}$$bit`;
}

export function hasMark(scope: Scope, mark: string, at: SourcePosition): string {
  if (scope.phase === "standing") scope.entity!.watched.add(MARKS);
  scope.reads.add(markOf(scope.pack, scope.entity!, mark));
  return call("marks.has", bitOf(scope.pack, mark, at));
}

/** A tag, or a component by its own name or that of the entity's field. */
export function findMark(pack: Pack, entity: Entity | undefined, name: Name): { mark: string; field?: FieldNode } {
  const named = entity && childOf(entity.root, name.text);
  if (named?.mark) return { mark: named.mark, field: named };
  const symbol = findSymbol(pack, name, "tag", "component");
  if (!symbol) {
    const fields = entity?.root.children.filter(isRemovable).map((field) => field.path) ?? [];
    const names = [...symbolsOf(pack, "tag", "component").map(({ label }) => label), ...fields];
    fail(
      name.at,
      `There is no tag or component "${name.text}". ${suggest(name.text, names, `Declare "tag ${name.text}".`)}`,
    );
  }
  const mark = symbolFor(symbol.label);
  const field = entity?.root.children.find((child) => child.mark === mark);
  if (entity && !field && symbol.declaration.kind === "component") {
    fail(name.at, `${entity.name} has no field of type ${symbol.label}. Add one, with "?" if it can come and go.`);
  }
  return { mark, field };
}

/** The generated function that gives the selected entity an optional component, or takes it away. */
export function componentFunction(entity: Entity, field: FieldNode, verb: "add" | "remove"): string {
  return `${symbolFor(entity.name, field.path)}$$${verb}`;
}
