// Works out when the rules that drive an output cannot tell: an input behind it is absent, the clock is unknown,
// or a rule stays on only because its end is unknown.
// The search goes through every field and dependency. Each test that it leaves looks straight at inputs, never at another
// test, so values that feed one another in a circle cannot hold an output at its default.

import { clockOf } from "../lower/dependencies.ts";
import { hasMark } from "../lower/marks.ts";
import { call, newScope, remember } from "../lower/scope.ts";
import {
  type Dependency,
  type Entity,
  type FieldNode,
  isRemovable,
  leavesOf,
  type Pack,
  placeOf,
  reserve,
  standIn,
  symbolFor,
  topOf,
} from "../model/pack.ts";
import { INT } from "../model/types.ts";
import { fail } from "../syntax/place.ts";

export interface FailSafe {
  /** Code of type bool. While any is true, the output has its default. */
  tests: string[];
  /** Whether another entity's input is among them, which can go stale with no tick of this one. */
  isRemote: boolean;
}

/** The fields, and all of the same entity that they are made from. */
function closure(fields: Iterable<FieldNode>): FieldNode[] {
  const found = new Set(fields);
  for (const { sources } of found) for (const source of sources) found.add(source);
  return [...found];
}

function inputsAmong(fields: FieldNode[], output: FieldNode): FieldNode[] {
  const inputs = fields.filter(({ role }) => role === "input");
  const lasting = inputs.find(({ notes }) => !notes.stale);
  if (!lasting) return inputs;
  return fail(
    placeOf(lasting),
    `"${lasting.path}" drives the output "${output.path}", so it must say how long a value lasts. Add @stale(1h), or what suits its sensor.`,
  );
}

const isAbsent = (word: string): string => call("fixed.isAbsent", word);

/** An entity is a source if it is one that the dependency names, and has a component that holds one of the inputs. */
function shareOf(pack: Pack, { entity, named }: Dependency, inputs: FieldNode[]): string {
  const scope = newScope(pack, "action", { entity });
  const has = inputs.map(topOf).map((top) => isRemovable(top) && hasMark(scope, top.mark!, placeOf(top)));
  const lacks = inputs.map(({ symbol }, i) => [has[i], isAbsent(call("get", symbol))].filter(Boolean).join(" && "));
  const isSource = [named, has.every(Boolean) && `(${[...new Set(has)].join(" || ")})`].filter(Boolean);
  return call("sources.share", isSource.join(" && ") || "true", lacks.join(" || "));
}

/** Columns under the owner "world" are carried to another pack together with the world's counts, or not at all. */
function worldColumns(pack: Pack, entity: Entity, purpose: string, words: number): string {
  return remember(newScope(pack, "initial", { entity, owner: "world" }), purpose, words);
}

/** Looks at every source in the world. */
function worldTest(pack: Pack, reader: Entity, dependency: Dependency, inputs: FieldNode[]): string {
  const { entity } = dependency;
  const share = shareOf(pack, dependency, inputs);
  const key = `sources ${entity.name} ${share}`;
  if (!pack.summaries.has(key)) {
    const symbol = reserve(pack.world, `${symbolFor(entity.name)}$$sources`, 1);
    const column = worldColumns(pack, entity, "source", 1);
    entity.publish.push(`${call("sources.tellWorld", symbol, column, share)};`);
    entity.withdraw.push(`${call("sources.tellWorld", symbol, column, 0)};`);
    pack.summaries.set(key, standIn(symbol, "summary", INT, placeOf(entity.root)));
  }
  const count = pack.summaries.get(key)!;
  reader.watched.add(count);
  return call("sources.isBlind", call("globals.read", count.symbol));
}

/** Looks at the senders whose messages go to this very entity. If they are its only ones, there must be some. */
function senderTest(pack: Pack, reader: Entity, senders: [Dependency, FieldNode[]][], areAll: boolean): string {
  const count = worldColumns(pack, reader, "senders", 1);
  for (const [dependency, inputs] of senders) {
    const column = worldColumns(pack, dependency.entity, "sender", 2);
    const tell = (target: string, share: string): string =>
      `${call("sources.tellTarget", target, reader.number, count, column, share)};`;
    dependency.entity.publish.push(tell(dependency.target!, shareOf(pack, dependency, inputs)));
    dependency.entity.withdraw.push(tell("ABSENT", "0"));
  }
  return call(areAll ? "sources.isBlind" : "sources.hasLacking", call("get", count));
}

/** `isOwn` says that the field is one of the output's own entity, for which a ref or a target can be worked out. */
function dependencyTests(
  pack: Pack,
  reader: Entity,
  output: FieldNode,
  { dependencies }: FieldNode,
  isOwn: boolean,
): string[] {
  const sources = dependencies
    .map((dependency): [Dependency, FieldNode[]] => [dependency, inputsAmong(closure(dependency.reads), output)])
    .filter(([, inputs]) => inputs.length > 0);
  const senders = sources.filter(([{ target }]) => isOwn && target);
  const others = sources.flatMap(([dependency, inputs]) => {
    const { entity, ref, absence } = dependency;
    if (isOwn && dependency.target) return [];
    if (absence) return [isAbsent(absence)];
    if (isOwn && ref) return inputs.map(({ symbol }) => isAbsent(call("refs.peek", ref, entity.number, symbol)));
    return [worldTest(pack, reader, dependency, inputs)];
  });
  return senders.length > 0
    ? [...others, senderTest(pack, reader, senders, senders.length === dependencies.length)]
    : others;
}

/** A column that is ABSENT until the entity has seen the clock, and again after a power cut. */
function clockTest(pack: Pack, entity: Entity): string {
  if (!entity.clockSeen) {
    entity.clockSeen = remember(newScope(pack, "initial", { entity, owner: "clock" }), "seen", 1);
    entity.derive.unshift(`if (calendar.isKnown()) ${call("set", entity.clockSeen, 1)};`);
    entity.suspend.push(`${call("set", entity.clockSeen, "ABSENT")};`);
    entity.usesCalendar = true;
  }
  return isAbsent(call("get", entity.clockSeen));
}

export function failSafeOf(pack: Pack, entity: Entity, output: FieldNode): FailSafe {
  const leaves = leavesOf(output);
  const own = closure(leaves);
  const beyond = new Set<FieldNode>();
  const follow = ({ dependencies }: FieldNode): void => {
    for (const { reads } of dependencies) for (const field of closure(reads)) beyond.add(field);
  };
  for (const field of own) follow(field);
  for (const field of beyond) follow(field);
  const words = [...inputsAmong(own, output), ...leaves.filter(({ mayBeSetAbsent }) => mayBeSetAbsent)];
  const remote = [
    ...own.flatMap((field) => dependencyTests(pack, entity, output, field, true)),
    ...[...beyond].flatMap((field) => dependencyTests(pack, entity, output, field, false)),
  ];
  const clock = [...own, ...beyond].includes(clockOf(pack)) ? [clockTest(pack, entity)] : [];
  // While a gateway restarts the clock is unknown for a moment, which must not end an override.
  const guard = clock.length > 0 ? "calendar.isKnown() && " : "";
  const latches = own.flatMap(({ isUndecided }) => (isUndecided ? `(${guard}${isUndecided})` : []));
  if (remote.length > 0) entity.hasRemoteSources = pack.recurs = true;
  const tests = new Set([...words.map(({ symbol }) => isAbsent(call("get", symbol))), ...latches, ...clock, ...remote]);
  return { tests: [...tests], isRemote: remote.length > 0 };
}
