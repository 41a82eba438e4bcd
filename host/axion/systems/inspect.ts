// Reads a system's source, and lets through only what is known to be safe: anything not named here is refused.
// It gives the edits that add gas and bind imports. They add no line, so AssemblyScript's errors keep their places.

import * as AS from "assemblyscript";
import { NESTING_MAX } from "../limits.ts";
import { fail } from "../syntax/place.ts";
import type { Name, SourceFile } from "../syntax/tree.ts";
import { placeAt, type TextEdit } from "./edits.ts";
import type { Members } from "./library.ts";
import { operandsOf } from "./operands.ts";
import { rewriteSweep, sweepOf } from "./sweeps.ts";
import {
  ALLOCATION,
  at,
  type Binder,
  disturb,
  IMPORT,
  nameOf,
  type QueryLoop,
  replace,
  textOf,
  typeOf,
  type Walk,
} from "./walk.ts";

export function inspect(
  source: SourceFile,
  members: Members,
  bind: Binder,
  checkImport: (name: Name) => void,
): Pick<Walk, "edits" | "routines"> {
  const walk: Walk = {
    source,
    bind,
    members,
    edits: [],
    imports: new Map(),
    routines: new Map(),
    enums: new Set(),
    exit: "",
    depth: 0,
  };
  const statements = parse(source);
  const constants = new Set<string>();
  for (const node of statements) {
    if (node instanceof AS.ImportStatement) takeImport(walk, node, checkImport);
    else if (node instanceof AS.FunctionDeclaration) {
      const name = nameOf(walk, node.name);
      const parameters = node.signature.parameters.map((parameter) => typeOf(walk, parameter.type));
      walk.routines.set(name.text, { name, parameters, isExported: /^export\b/.test(textOf(walk, node)), calls: [] });
    } else if (node instanceof AS.EnumDeclaration) walk.enums.add(nameOf(walk, node.name).text);
  }
  for (const node of statements) {
    if (/^(export\s+)?(declare|@)/.test(textOf(walk, node)) || (node as AS.FunctionDeclaration).decorators)
      fail(at(walk, node), `A system has no "declare" and no decorators. ${IMPORT}`);
    if (node instanceof AS.VariableStatement) {
      if (!/^(export\s+)?const\b/.test(textOf(walk, node)))
        fail(
          at(walk, node),
          "A variable here would be lost at a restart and shared by every world. Make it const, or a global of the pack.",
        );
      visit(walk, node, constants);
    } else if (node instanceof AS.EnumDeclaration)
      for (const value of node.values) visit(walk, value.initializer, constants);
    else if (node instanceof AS.ClassDeclaration) fail(at(walk, node), ALLOCATION);
    else if (
      !(
        node instanceof AS.ImportStatement ||
        node instanceof AS.FunctionDeclaration ||
        node instanceof AS.EmptyStatement
      )
    ) {
      fail(
        at(walk, node),
        'A system\'s file holds only functions, constants, enums and imports from "orix". Remove this.',
      );
    }
  }
  for (const node of statements) if (node instanceof AS.FunctionDeclaration) visitFunction(walk, node, constants);
  return walk;
}

function parse(source: SourceFile): AS.Statement[] {
  const parser = new AS.Parser();
  try {
    parser.parseFile(source.text, "system.ts", false);
  } catch {
    fail(
      placeAt(source, 0),
      "AssemblyScript cannot read this file. Look for code that is nested very deeply or left open.",
    );
  }
  const [error] = parser.diagnostics;
  if (error) fail(placeAt(source, error.range?.start ?? 0), `${error.message} Correct the AssemblyScript here.`);
  return parser.sources[0].statements;
}

function takeImport(walk: Walk, node: AS.ImportStatement, checkImport: (name: Name) => void): void {
  if (node.path.value !== "orix") fail(at(walk, node), IMPORT);
  if (!node.declarations) fail(at(walk, node), 'Name what you need: import { add } from "orix".');
  for (const { name, foreignName } of node.declarations) {
    checkImport(nameOf(walk, foreignName));
    walk.imports.set(nameOf(walk, name).text, foreignName.text);
  }
  replace(walk, node.range.start, node.range.end, "");
}

function visitFunction(walk: Walk, node: AS.FunctionDeclaration, constants: Set<string>): void {
  const { parameters, returnType } = node.signature;
  const odd =
    node.typeParameters?.[0] ??
    parameters.find((parameter) => parameter.initializer || textOf(walk, parameter).startsWith("..."));
  if (odd || node.signature.explicitThisType)
    fail(at(walk, odd ?? node), "A system's functions take plain parameters. Remove this.");
  const result = typeOf(walk, returnType);
  walk.routine = walk.routines.get(node.name.text);
  walk.exit = result === "void" ? "return;" : result === "bool" ? "return false;" : "return 0;";
  metered(walk, node.body!, new Set([...constants, ...parameters.map(({ name }) => nameOf(walk, name).text)]));
}

function endOf(walk: Walk, body: AS.Statement): number {
  // A statement's range stops short of its semicolon.
  const { end } = body.range;
  return end + (body instanceof AS.BlockStatement ? 0 : /^\s*;|/.exec(walk.source.text.slice(end))![0].length);
}

/** Returns the edits that meter the body. */
function metered(walk: Walk, body: AS.Statement, names: Set<string>, sweep?: QueryLoop): TextEdit[] {
  // A sweep holds no other loop.
  disturb(walk);
  const outer = walk.sweep;
  replace(walk, body.range.start, body.range.start, `{ if ($gas.burn(1)) ${walk.exit} `);
  const opening = walk.edits.at(-1)!;
  walk.sweep = sweep;
  visit(walk, body, new Set(names));
  walk.sweep = outer;
  replace(walk, endOf(walk, body), endOf(walk, body), " }");
  return [opening, walk.edits.at(-1)!];
}

function visitFor(walk: Walk, node: AS.ForStatement, names: Set<string>): void {
  const before = walk.edits.length;
  const inner = visitAll(walk, [node.initializer, node.condition, node.incrementor], names);
  const head = walk.edits.slice(before);
  const sweep = sweepOf(walk, node, inner);
  const meter = metered(walk, node.body, inner, sweep);
  if (!sweep?.isPlain) return;
  walk.edits = walk.edits.filter((edit) => !head.includes(edit) && !meter.includes(edit));
  rewriteSweep(walk, node, sweep, endOf(walk, node.body));
}

/** `names` are the variables in scope. A declaration adds to them. */
function visit(walk: Walk, node: AS.Node | null, names: Set<string>): void {
  if (!node) return;
  if (++walk.depth > 4 * NESTING_MAX) fail(at(walk, node), "This is nested too deeply. Split it into functions.");
  for (const part of partsOf(walk, node, names)) visit(walk, part, names);
  walk.depth--;
}

function visitAll(walk: Walk, nodes: (AS.Node | null)[], outer: Set<string>): Set<string> {
  const names = new Set(outer);
  for (const node of nodes) visit(walk, node, names);
  return names;
}

/** Checks a node, and returns the parts that are left to check in the same scope. */
function partsOf(walk: Walk, node: AS.Node, names: Set<string>): (AS.Node | null)[] {
  if (node instanceof AS.BreakStatement || node instanceof AS.ReturnStatement) disturb(walk);
  if (node instanceof AS.BlockStatement) visitAll(walk, node.statements, names);
  else if (node instanceof AS.SwitchStatement)
    for (const each of node.cases)
      visitAll(walk, [each === node.cases[0] ? node.condition : null, each.label, ...each.statements], names);
  else if (node instanceof AS.IfStatement)
    for (const part of [node.condition, node.ifTrue, node.ifFalse]) visitAll(walk, [part], names);
  else if (node instanceof AS.ForStatement) visitFor(walk, node, names);
  else if (node instanceof AS.WhileStatement || node instanceof AS.DoStatement)
    metered(walk, node.body, visitAll(walk, [node.condition], names));
  else if (node instanceof AS.VariableStatement) {
    if (textOf(walk, node).startsWith("var")) fail(at(walk, node), 'Write "let" or "const".');
    for (const { name, type, initializer } of node.declarations) {
      if (type) typeOf(walk, type);
      visit(walk, initializer, names);
      names.add(nameOf(walk, name).text);
      if (name.text === walk.sweep?.variable) disturb(walk);
    }
  } else if (node instanceof AS.ReturnStatement) return [node.value];
  else if (node instanceof AS.ExpressionStatement || node instanceof AS.ParenthesizedExpression)
    return [node.expression];
  else if (
    !(node instanceof AS.BreakStatement || node instanceof AS.ContinueStatement || node instanceof AS.EmptyStatement)
  )
    return operandsOf(walk, node, names);
  return [];
}
