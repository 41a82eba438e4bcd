// An output takes its default while the rules that drive it cannot tell, so a dead probe never leaves a heater on.
// After that comes its override: see assembly/kernel/overrides.ts.

import { absentValue } from "../lower/coerce.ts";
import { overrideCommand } from "../lower/commands.ts";
import { constant } from "../lower/expressions.ts";
import { write } from "../lower/fields.ts";
import { hasMark } from "../lower/marks.ts";
import { block, branches, call, local, newScope, offset, remember, type Scope } from "../lower/scope.ts";
import { type Entity, type FieldNode, isRemovable, leavesOf, type Pack, placeOf, topOf } from "../model/pack.ts";
import { OVERRIDE, wordsOf } from "../schema.ts";
import { failSafeOf } from "./failsafe.ts";

function outputsOf(record: FieldNode): FieldNode[] {
  return record.children.flatMap((field) => (field.role === "output" ? [field] : outputsOf(field)));
}

/** Gives the output its default while its rules cannot tell, and returns the test for that. */
function failSafe(scope: Scope, output: FieldNode): string | undefined {
  const { tests, isRemote } = failSafeOf(scope.pack, scope.entity!, output);
  const safe = { ...scope, lines: [] };
  write(safe, output, constant(output.syntax.initial!, scope.pack, output.type));
  if (tests.length === 0) return undefined;
  const unsafe = local(scope, "unsafe", "bool", tests.join(" || "));
  scope.lines.push(...branches(unsafe, safe.lines, isRemote ? ["schedule.lookAgain();"] : []));
  return unsafe;
}

/** What goes before and after a pass's actions, for one output. */
export interface OutputLines {
  before: string[];
  after: string[];
}

export function outputLines(pack: Pack, entity: Entity): OutputLines[] {
  return outputsOf(entity.root).map((output) => {
    const scope = newScope(pack, "initial", { entity, owner: output.path });
    const leaves = leavesOf(output);
    for (const leaf of leaves) entity.held.add(leaf);
    const words = wordsOf(output.type);
    const symbols = { output: leaves[0].symbol, terms: remember(scope, OVERRIDE, 1 + words) };
    const command = pack.commands.push({ ...overrideCommand(entity.number - 1, output), symbols }) - 1;
    const { terms } = symbols;
    const each = (line: (aside: string, word: number) => string): string[] =>
      Array.from({ length: words }, (_, word) => `${line(offset(terms, 1 + word), word)};`);
    const before = each((aside, word) => call("overrides.swap", terms, aside, offset(symbols.output, word)));
    const taken = block(`if (${call("commands.isOpen", command)})`, [
      `${call("overrides.begin", command, terms)};`,
      ...each((aside, word) => call("set", aside, call("commands.word", 1 + word))),
    ]);
    const expire = (trouble: string): string => `${call("overrides.expire", command, terms, trouble)};`;
    const unsafe = failSafe(scope, output);
    const imposed = [...scope.lines, expire(unsafe ? `<i32>${unsafe}` : "0"), ...before];
    const top = topOf(output);
    if (!isRemovable(top)) return { before, after: [...taken, ...imposed] };
    const gone = { ...scope, lines: [expire("2")] };
    write(gone, output, absentValue(output.type));
    return { before, after: [...taken, ...branches(hasMark(scope, top.mark!, placeOf(output)), imposed, gone.lines)] };
  });
}
