// New entities: those that a world starts with, and those that rules make.

import { STARTING_MAX } from "../limits.ts";
import { entityNamed, keyOf } from "../model/fields.ts";
import { type Entity, type FieldNode, isRemovable, leavesOf, type Pack, topOf } from "../model/pack.ts";
import { findSymbol, needSymbol, symbolsOf } from "../model/symbols.ts";
import { INT } from "../model/types.ts";
import { fail } from "../syntax/place.ts";
import type { Action, Assignment, Name } from "../syntax/tree.ts";
import { checkWritable } from "./changes.ts";
import { noteDependency, populationOf } from "./dependencies.ts";
import { constant, lowerAs } from "./expressions.ts";
import { write } from "./fields.ts";
import { bitOf, componentFunction, findMark } from "./marks.ts";
import { needChild } from "./names.ts";
import { bindAll, block, call, declareLocal, local, newScope, type Scope, seeded } from "./scope.ts";

function targetOf(pack: Pack, entity: Entity, path: Name): FieldNode {
  const [first, ...rest] = path.text.split(".");
  const config = rest.length > 0 && findSymbol(pack, { ...path, text: first }, "config");
  if (config) return needChild(pack.roots.get(config)!, { ...path, text: rest.join(".") });
  const field = needChild(entity.root, path);
  if (field.role !== "key") checkWritable(field, path.at);
  return field;
}

/** Works the values out in `scope`, and returns the lines that give them to the new entity once it is selected. */
function furnish(scope: Scope, entity: Entity, marks: Name[], fields: Assignment[]): string[] {
  const { pack } = scope;
  const child = newScope(pack, "initial", { entity });
  const add = (field: FieldNode): void => {
    const line = `${call(componentFunction(entity, field, "add"))};`;
    bitOf(pack, field.mark!, field.syntax.name.at);
    if (!child.lines.includes(line)) child.lines.push(line);
  };
  for (const name of marks) {
    const { mark, field } = findMark(pack, entity, name);
    if (!field) child.lines.push(`${call("marks.add", bitOf(pack, mark, name.at))};`);
    else if (isRemovable(field)) add(field);
  }
  for (const { path, value } of fields) {
    const field = targetOf(pack, entity, path);
    if (isRemovable(topOf(field))) add(topOf(field));
    write(child, field, bindAll(scope, lowerAs(value, scope, field.type), field.syntax.name.text));
    for (const leaf of leavesOf(field)) {
      leaf.mayBeSetAbsent = true;
      if (scope.phase === "action") noteDependency(scope, leaf);
    }
  }
  return child.lines;
}

export function lowerSpawn({ type, with: marks, fields, as }: Action & { kind: "spawn" }, scope: Scope): void {
  const { pack } = scope;
  const entity = entityNamed(pack, needSymbol(pack, type, "entity").label);
  noteDependency(scope, populationOf(pack, entity));
  const lines = furnish(scope, entity, marks, fields);
  pack.spawns = pack.recurs = true;
  const child = local(scope, as?.text ?? "child", "i64", call("lifecycle.spawnSoon", entity.number));
  scope.lines.push(...block(`if (${call("refs.enter", child)})`, lines.length > 0 ? [...lines, "refs.leave();"] : []));
  if (as) declareLocal(scope, as, { type: { kind: "ref", entity: entity.name }, words: [child] });
}

/** The entities that a world starts with. */
export interface Starting {
  count: number;
  /** The slot of the first of each type. */
  firstSlots: Map<Entity, number>;
  /** The types of those that are declared singly, which take the first slots. */
  singles: Entity[];
}

export function lowerStarts(pack: Pack): Starting {
  const starts = symbolsOf(pack, "start").map(({ declaration }) => declaration);
  const singles: Entity[] = [];
  const firstSlots = new Map<Entity, number>();
  const ids = new Set<string>();
  let total = 0;
  for (const start of starts.toSorted((a, b) => Number(!!a.count) - Number(!!b.count))) {
    const { name, id } = start;
    const entity = entityNamed(pack, needSymbol(pack, name, "entity").label);
    const count = start.count ? Number(constant(start.count, pack, INT).words[0]) : 1;
    if (count > 0 && !firstSlots.has(entity)) firstSlots.set(entity, total);
    total += count;
    if (total > STARTING_MAX) fail(name.at, `A world starts with at most ${STARTING_MAX} entities. Start fewer.`);
    const key = keyOf(entity);
    const fields = [...start.fields];
    const keyed = fields.find(({ path }) => path.text === key?.path);
    if (keyed) fail(keyed.path.at, `An id goes after the type. Write: start ${name.text} "id".`);
    if (id) {
      if (!key) fail(id.at, `${entity.name} has no @key, so its entities have no ids. Add "@key id: string".`);
      if (ids.has(id.text)) fail(id.at, `Another entity starts as ${JSON.stringify(id.text)}. Choose another id.`);
      ids.add(id.text);
      fields.unshift({ path: { ...id, text: key.path }, value: { ...id, kind: "string" } });
    }
    const scope = newScope(pack, "initial", { entity });
    const lines = fields.length + start.with.length > 0 ? furnish(scope, entity, start.with, fields) : [];
    const made = block(`if (${call("lifecycle.start", entity.number)})`, [...seeded(scope), ...lines]);
    const one = made.length > 0 ? made : [`${call("lifecycle.start", entity.number)};`];
    pack.populate.push(
      `// start ${entity.name}`,
      ...(start.count ? block(`for (let made = 0; made < ${count}; made++)`, one) : one),
    );
    if (!start.count) singles.push(entity);
  }
  return { count: total, firstSlots, singles };
}
