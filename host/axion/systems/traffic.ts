// What a system's writes are made from. Its code is not followed, so each is taken to be made from all that it reads.

import { markOf } from "../lower/dependencies.ts";
import { MARKS } from "../lower/marks.ts";
import { type Dependency, type Entity, type FieldNode, leavesOf, type Pack } from "../model/pack.ts";
import type { SymbolOf } from "../model/symbols.ts";

/** The fields that a system was seen to read and to write. */
export interface FieldAccess {
  reads: Set<FieldNode>;
  writes: Set<FieldNode>;
}

/** The traffic of one member of "orix". */
export interface MemberAccess extends FieldAccess {
  /** It gives or goes over entities, so the system can reach more than the one that it runs on. */
  findsOthers: boolean;
}

/** Whether an entity has the mark, for each type. */
export function marksOf(pack: Pack, mark: string): FieldNode[] {
  return pack.entities.map((entity) => markOf(pack, entity, mark));
}

function fieldsOf(pack: Pack, entity: Entity): Set<FieldNode> {
  return new Set([...leavesOf(entity.root), ...pack.marks.map((mark) => markOf(pack, entity, mark))]);
}

export function noteTraffic(pack: Pack, system: SymbolOf<"system">, uses: MemberAccess[]): void {
  const reads = uses.flatMap((use) => [...use.reads]);
  const writes = uses.flatMap((use) => [...use.writes]);
  const owned = new Map(pack.entities.map((entity) => [entity, fieldsOf(pack, entity)]));
  const isShared = (field: FieldNode): boolean => ![...owned.values()].some((fields) => fields.has(field));
  const readsOf = (entity: Entity): FieldNode[] =>
    reads.filter((field) => isShared(field) || owned.get(entity)!.has(field));
  const callers = pack.callers.get(system) ?? [];
  const isLocal = system.declaration.on !== undefined && !uses.some(({ findsOthers }) => findsOthers);
  const dependencies: Dependency[] = isLocal
    ? callers.map((caller) => ({ ...caller, reads: new Set([...caller.reads, ...readsOf(caller.entity)]) }))
    : [...callers, ...pack.entities.map((entity) => ({ entity, reads: new Set(readsOf(entity)) }))];
  for (const field of new Set(writes)) {
    if (field !== MARKS && (!isLocal || isShared(field))) field.dependencies.push(...dependencies);
    for (const [entity, own] of owned) {
      if (own.has(field) || field === MARKS || field.role === "global") entity.changed.add(field);
      const sources =
        isLocal && own.has(field) ? dependencies.filter((dependency) => dependency.entity === entity) : [];
      for (const dependency of sources) for (const source of dependency.reads) field.sources.add(source);
    }
  }
  pack.recurs = true;
}
