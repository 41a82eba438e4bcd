// The plain loop over a query. If its body can neither leave it nor change who is in it, the loop is paid for in
// advance and walks the rows itself, and the accessors of its entity skip the checks that the query has made.

import type * as AS from "assemblyscript";
import { type QueryLoop, replace, textOf, type Walk } from "./walk.ts";

const HEAD = /^let (\w+)(?::(?:Entity|i32))?=(\w+)\.first\(\);\1!==?(\w+);\1=\2\.next\(\1\)$/;

/** The sweep that a loop may be, going by its head. */
export function sweepOf(walk: Walk, node: AS.ForStatement, names: Set<string>): QueryLoop | undefined {
  const parts = [node.initializer, node.condition, node.incrementor].map((part) =>
    part ? textOf(walk, part).replace(/\s*([^\w\s])\s*/g, "$1") : "",
  );
  const [, variable, query, none] = HEAD.exec(parts.map((part) => part.replace(/;$/, "")).join(";")) ?? [];
  if (!variable || names.has(query) || names.has(none) || walk.imports.get(none) !== "NONE") return undefined;
  const text = walk.imports.get(query);
  return text ? { variable, query: text, isPlain: true, uses: [] } : undefined;
}

/** Rewrites a loop whose body has been checked, and found plain. `end` is where that ends. */
export function rewriteSweep(
  walk: Walk,
  node: AS.ForStatement,
  { variable, query, uses }: QueryLoop,
  end: number,
): void {
  const inRow = (path: QueryLoop["uses"][number]["path"]): string => walk.bind(walk.routine, path, [], query).symbol;
  for (const { path, callee, entityAt } of uses) {
    callee.text = inRow(path) + callee.text.replace(/[^\n]/g, "");
    replace(walk, entityAt, entityAt, "$row, $step, ");
  }
  const has = inRow({ text: `${query}.has`, at: walk.routine!.name.at });
  const head = [
    `{ const $end = $refs.slots(); if ($gas.burn($end)) ${walk.exit}`,
    "const $step = $layout.stride(); let $row = $columns.cellOf(0, 0);",
    `for (let ${variable} = 0; ${variable} < $end; ${variable}++, $row += 8) if (${has}($row, $step, ${variable})) { `,
  ];
  replace(walk, node.range.start, node.body.range.start, head.join(" "));
  replace(walk, end, end, " } }");
}
