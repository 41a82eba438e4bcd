// The generated functions of one entity type.

import { absentValue } from "../lower/coerce.ts";
import { defaults, write } from "../lower/fields.ts";
import { bitOf, componentFunction, MARKS } from "../lower/marks.ts";
import { whileWatched } from "../lower/probes.ts";
import { block, call, local, newScope, offset } from "../lower/scope.ts";
import { type Entity, type FieldNode, isRemovable, leavesOf, type Pack, placeOf, symbolFor } from "../model/pack.ts";
import { wordsOf } from "../schema.ts";
import { expiries } from "./inputs.ts";
import type { OutputLines } from "./outputs.ts";

export function define(head: string, lines: string[]): string[] {
  return [`${head} {`, ...lines, "}", ""];
}

/** Gives a bit to each optional component that holds more than readings, since its defaults must come and go. */
export function markComponents(pack: Pack, entity: Entity): void {
  for (const field of entity.root.children.filter(isRemovable)) {
    const isBare = leavesOf(field).every(({ role, syntax }) => role === "input" && !syntax.initial);
    if (!isBare) bitOf(pack, field.mark!, placeOf(field));
  }
}

export function componentFunctions(pack: Pack, entity: Entity): string[] {
  const tracked = entity.root.children.filter((field) => isRemovable(field) && pack.marks.includes(field.mark!));
  return tracked.flatMap((field) => {
    const bit = bitOf(pack, field.mark!, placeOf(field));
    const scope = newScope(pack, "initial", { entity });
    write(scope, field, absentValue(field.type));
    return [
      ...define(`export function ${componentFunction(entity, field, "add")}(): void`, [
        `if (${call("marks.has", bit)}) return;`,
        `${call("marks.add", bit)};`,
        ...defaults(pack, entity, field),
      ]),
      ...define(`export function ${componentFunction(entity, field, "remove")}(): void`, [
        `${call("marks.remove", bit)};`,
        ...scope.lines,
      ]),
    ];
  });
}

/** The bits that an entity has from the start: its type's and its components', where anything asks about them. */
export function lastingMarks(pack: Pack, { root }: Entity): string[] {
  const own = [root.symbol, ...root.children.filter((field) => !isRemovable(field)).map(({ mark }) => mark)];
  const bits = pack.marks.filter((mark) => own.includes(mark)).map((mark) => bitOf(pack, mark, placeOf(root)));
  return bits.length > 0 ? [`${call("marks.add", bits.join(" | "))};`] : [];
}

/** The body of a tick. It is gone through again while its rules change what its fields and conditions read. */
export function tickLines(pack: Pack, entity: Entity, outputs: OutputLines[]): string[] {
  const actions = entity.actions.toSorted((a, b) => a.priority - b.priority).flatMap(({ lines }) => lines);
  const watched = [...entity.watched];
  const isShared = ({ role }: FieldNode): boolean => role === "global" || role === "summary";
  const scope = newScope(pack, "standing", { entity });
  const signs = watched
    .filter((field) => entity.held.has(field))
    .flatMap(({ symbol, type }) =>
      Array.from({ length: wordsOf(type) }, (_, word) => call("get", offset(symbol, word))),
    );
  if (entity.publish.length > 0 && watched.some(isShared)) signs.push("globals.changes()");
  const tests = signs.map((sign) => `${sign} != ${local(scope, "before", "i64", sign)}`);
  const hasOwnState = watched.some((field) => field.role === "state" || field.role === "output");
  const isDisturbed = watched.some(
    (field) => entity.changed.has(field) || (isShared(field) && [...entity.changed].some(isShared)),
  );
  const counts = isDisturbed || (pack.destroys && watched.some(isShared)) || (entity.changed.has(MARKS) && hasOwnState);
  if (counts) tests.unshift("acted");
  const systems = block(tests.length > 0 ? "if (pass == 1)" : "if (true)", entity.systems);
  const conditions = [...entity.conditions, ...whileWatched(entity.probes)];
  const acting = [...outputs.flatMap(({ before }) => before), ...actions, ...outputs.flatMap(({ after }) => after)];
  const body = [...entity.derive, ...systems, ...conditions, ...acting, ...entity.publish];
  const expiry = expiries(pack, entity);
  const pass = counts ? ["let acted = false;", ...body] : body.filter((line) => line !== "acted = true;");
  if (tests.length === 0) return [...expiry, ...pass];
  return [
    ...expiry,
    ...block("for (let pass = 1; ; pass++)", [
      ...scope.lines,
      ...pass,
      `if (!${call("schedule.goesAgain", "pass", tests.join(" || "))}) break;`,
    ]),
  ];
}

export function functionName(entity: Entity, purpose: string): string {
  return `${symbolFor(entity.name)}$$${purpose}`;
}
