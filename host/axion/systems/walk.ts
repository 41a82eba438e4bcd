// The state of a walk over a system's source, and the types that it may name.

import type * as AS from "assemblyscript";
import { fail, type SourcePosition } from "../syntax/place.ts";
import type { Name, SourceFile } from "../syntax/tree.ts";
import { placeAt, type TextEdit } from "./edits.ts";
import type { Members } from "./library.ts";

export const INTEGERS = ["i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64"];
/** The last two are imported. */
export const TYPES = new Map([
  ...[...INTEGERS, "bool", "void"].map((name): [string, string] => [name, name]),
  ["fixed", "i64"],
  ["Entity", "i32"],
]);
export const BUILT_INS = [...INTEGERS, "bool", "min", "max", "abs", "clz", "ctz", "popcnt", "rotl", "rotr", "select"];

export const FLOAT =
  "A system has no floats, since engines round them differently. Use fixed: div(1, 2) is a half, or import a const of the pack.";
export const ALLOCATION =
  "A system cannot allocate. Keep data in a field, a collection, a grid or a global of the pack.";
export const IMPORT = 'A system can import only from "orix". Move the code into this file.';

export interface Routine {
  name: Name;
  isExported: boolean;
  parameters: string[];
  /** The file's own functions that it calls. */
  calls: Name[];
}

/**
 * Turns a use of an import into the name of generated code. Says how many of its arguments are paths of fields.
 * With `swept`, the code is for the entity of a sweep over that query.
 */
export type Binder = (
  routine: Routine | undefined,
  path: Name,
  args: (Name | undefined)[] | undefined,
  swept?: string,
) => { symbol: string; paths: number };

/** A loop over a query, while its body is checked. See sweeps.ts. */
export interface QueryLoop {
  variable: string;
  query: string;
  isPlain: boolean;
  /** The accessors that are called on its entity. */
  uses: { path: Name; callee: TextEdit; entityAt: number }[];
}

export interface Walk {
  source: SourceFile;
  bind: Binder;
  members: Members;
  sweep?: QueryLoop;
  edits: TextEdit[];
  /** What each top-level name is; for an import, its name in "orix". */
  imports: Map<string, string>;
  routines: Map<string, Routine>;
  enums: Set<string>;
  routine?: Routine;
  /** The statement that leaves the routine when gas has run out. */
  exit: string;
  depth: number;
}

export const at = ({ source }: Walk, { range }: AS.Node): SourcePosition => placeAt(source, range.start);
export const textOf = ({ source }: Walk, { range }: AS.Node): string => source.text.slice(range.start, range.end);

export function replace(walk: Walk, start: number, end: number, text: string): void {
  const lineEnds = walk.source.text.slice(start, end).replace(/[^\n]/g, "");
  walk.edits.push({ start, end, text: text + lineEnds });
}

/** The loop that the walk is in needs all its checks. */
export function disturb({ sweep }: Walk): void {
  if (sweep) sweep.isPlain = false;
}

export function nameOf(walk: Walk, node: AS.IdentifierExpression): Name {
  if (!/^[A-Za-z_]\w*$/.test(node.text))
    fail(at(walk, node), "A name has only ASCII letters, digits and _. Rename it.");
  return { text: node.text, at: at(walk, node) };
}

export function typeOf(walk: Walk, node: AS.TypeNode): string {
  const text = textOf(walk, node);
  const type = walk.enums.has(text) ? "i32" : TYPES.get(text);
  if (type) return type;
  if (/^(f32|f64|number)$/.test(text)) fail(at(walk, node), FLOAT);
  if (/^string$|[[<]|Array/i.test(text)) fail(at(walk, node), ALLOCATION);
  return fail(
    at(walk, node),
    `A system cannot use ${text ? `the type ${text}` : "a missing type"}. Write one of: ${[...TYPES.keys()].join(", ")}.`,
  );
}
