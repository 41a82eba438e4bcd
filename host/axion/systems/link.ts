// Joins systems to their pack: checks each file, generates what it imports, and gives each system a function to run it.

import { posix } from "node:path";
import { define } from "../emit/entities.ts";
import { CALLS_MAX } from "../limits.ts";
import { clockOf } from "../lower/dependencies.ts";
import { runnerOf, systemParameters } from "../lower/systems.ts";
import { type Pack, symbolFor } from "../model/pack.ts";
import { type SymbolOf, symbolsOf } from "../model/symbols.ts";
import { fail, type SourcePosition, suggest } from "../syntax/place.ts";
import type { Name, SourceFile } from "../syntax/tree.ts";
import { fromWord, typeName } from "./accessors.ts";
import { applyEdits } from "./edits.ts";
import { inspect } from "./inspect.ts";
import type { LibraryMember, Members } from "./library.ts";
import { importName } from "./library.ts";
import { membersOf } from "./members.ts";
import { bulkAdd, inRow } from "./queries.ts";
import { type FieldAccess, type MemberAccess, noteTraffic } from "./traffic.ts";
import { type Binder, type Routine, TYPES } from "./walk.ts";

export interface Linked {
  /** Lines and imports for logic.ts. */
  lines: string[];
  imports: string[];
  files: Map<string, { text: string; placeOf: (offset: number) => SourcePosition }>;
}

/** A member that some system uses. */
interface Generated extends MemberAccess {
  lines: string[];
}

/** What the edits of a system's source call. */
const KERNEL_IMPORTS = ["kernel/gas", "world/columns", "world/layout", "world/refs"]
  .map((path) => `import * as $${posix.basename(path)} from "../../${path}";`)
  .join(" ");

function lookUp(members: Members, path: Name, isCalled: boolean): LibraryMember {
  const found = members.get(path.text);
  if (found && isCalled === (found.parameters !== undefined)) return found;
  if (found)
    fail(
      path.at,
      isCalled ? `${path.text} is a constant. Remove the brackets.` : `${path.text} is a function. Call it.`,
    );
  if (path.text.endsWith(".set") && members.has(path.text.replace(/set$/, "get"))) {
    fail(path.at, "A system can set only plain fields and globals. Set one of those; a rule can copy it to an output.");
  }
  const parts = path.text.split(".");
  const near = (length: number): string[] =>
    [...members.keys()].filter((key) => key.startsWith(`${parts.slice(0, length).join(".")}.`));
  const nearest = parts.map((_, index) => near(parts.length - index)).find((keys) => keys.length > 0) ?? [];
  return fail(path.at, `"orix" has no ${path.text}. ${suggest(path.text, nearest, "See docs/systems.md.")}`);
}

/** The routines that one may call, itself included. Refuses any that call themselves. */
function reachable(
  routines: Map<string, Routine>,
  routine: Routine,
  done = new Set<Routine>(),
  open = new Set<Routine>(),
): Set<Routine> {
  open.add(routine);
  for (const { text, at } of routine.calls) {
    const callee = routines.get(text)!;
    if (open.has(callee)) fail(at, `${text} would call itself, and a device's stack is small. Write a loop.`);
    if (open.size > CALLS_MAX)
      fail(at, `Calls go over ${CALLS_MAX} deep here, and a device's stack is small. Flatten them.`);
    if (!done.has(callee)) reachable(routines, callee, done, open);
  }
  open.delete(routine);
  return done.add(routine);
}

export function linkSystems(pack: Pack): Linked {
  const traffic: FieldAccess = { reads: new Set(), writes: new Set() };
  const members = membersOf(pack, traffic);
  const generated = new Map<string, Generated>();
  const uses = new Map<Routine | undefined, Set<string>>();

  const bind: Binder = (routine, path, args, swept) => {
    const query = symbolsOf(pack, "query").find(({ label }) => path.text === `${importName(label)}.add`);
    const paths = query ? (args ?? []).slice(0, 2).flatMap((arg) => arg ?? []) : [];
    if (query && paths.length < 2)
      fail(path.at, `${path.text} takes two fields by name, as in ${path.text}(Position.at, Velocity.at).`);
    const found = query
      ? bulkAdd(pack, traffic, query, paths, args!.length > 2)
      : swept
        ? inRow(pack, members.get(path.text)!, swept)
        : lookUp(members, path, args !== undefined);
    // A constant is written in place, so that the system's own constants can be made from it.
    if (!found.parameters) return { symbol: `(<${found.result}>${found.body()[0]})`, paths: 0 };
    const variant = swept ? `$$in$$${symbolFor(swept)}` : query && args!.length > 2 ? "$$scaled" : "";
    const symbol = `$${[path, ...paths].map(({ text }) => symbolFor(text)).join("$$")}${variant}`;
    if (!generated.has(symbol)) {
      const lines = define(`export function ${symbol}(${found.parameters.join(", ")}): ${found.result}`, found.body());
      const findsOthers = Boolean(query || swept) || found.result === "i32";
      if (path.text === "timeOfDay") traffic.reads.add(clockOf(pack));
      generated.set(symbol, { lines, findsOthers, reads: new Set(traffic.reads), writes: new Set(traffic.writes) });
      traffic.reads.clear();
      traffic.writes.clear();
    }
    uses.set(routine, (uses.get(routine) ?? new Set()).add(symbol));
    return { symbol, paths: paths.length };
  };
  const roots = [...TYPES.keys(), ...[...members.keys()].map((key) => key.split(".")[0])];
  const checkImport = ({ text, at }: Name): void => {
    if (!roots.includes(text)) fail(at, `"orix" has no ${text}. ${suggest(text, roots, "See docs/systems.md.")}`);
  };

  const linked: Linked = { lines: [], imports: [], files: new Map() };
  const systems = symbolsOf(pack, "system");
  const sourceOf = ({ source, declaration }: SymbolOf<"system">): SourceFile =>
    source.links.get(declaration.from.text)!;
  for (const [number, source] of [...new Set(systems.map(sourceOf))].entries()) {
    uses.clear();
    const { edits, routines } = inspect(source, members, bind, checkImport);
    for (const routine of routines.values()) reachable(routines, routine);
    const name = `systems/${number + 1}-${posix.basename(source.name, ".ts").replace(/\W/g, "_")}`;
    const used = [...new Set([...uses.values()].flatMap((symbols) => [...symbols]))];
    // On the author's first line, so that the others keep their numbers.
    const head = `${KERNEL_IMPORTS} import { ${used.join(", ")} } from "../logic"; type fixed = i64; type Entity = i32; `;
    linked.files.set(`${name}.ts`, applyEdits(source, [{ start: 0, end: 0, text: head }, ...edits]));
    for (const system of systems.filter((each) => sourceOf(each) === source)) {
      const routine = entryOf(pack, system, routines);
      const reached = [...reachable(routines, routine)]
        .flatMap((each) => [...(uses.get(each) ?? [])])
        .map((symbol) => generated.get(symbol)!);
      noteTraffic(pack, system, reached);
      linked.imports.push(`import { ${routine.name.text} as ${runnerOf(system)}$source } from "./${name}";`);
      linked.lines.push(...runner(pack, system, systems.indexOf(system) + 1, reached));
    }
  }
  linked.lines.unshift(...[...generated.values()].flatMap(({ lines }) => lines));
  return linked;
}

function entryOf(pack: Pack, system: SymbolOf<"system">, routines: Map<string, Routine>): Routine {
  const { name, on, from } = system.declaration;
  const wanted = systemParameters(pack, system).map(([word, type]) => [
    word.slice(1).replace("$", "_"),
    typeName(type),
  ]);
  if (on) wanted.unshift(["entity", "i32"]);
  const routine = routines.get(name.text);
  if (routine?.isExported && routine.parameters.join() === wanted.map(([, type]) => type).join()) return routine;
  const signature = wanted.map(([word, type]) => `${word}: ${type === "i32" ? "Entity" : type}`).join(", ");
  return fail(
    routine?.name.at ?? from.at,
    `The system "${name.text}" has no function to match. In ${from.text}, write: export function ${name.text}(${signature}): void`,
  );
}

function runner(pack: Pack, system: SymbolOf<"system">, code: number, reached: Generated[]): string[] {
  const words = systemParameters(pack, system);
  const args = [...(system.declaration.on ? ["selected()"] : []), ...words.map(([name, type]) => fromWord(type, name))];
  const draws = reached.some(({ lines }) => lines.some((line) => /\b(random|chance)\.|listShuffle/.test(line)));
  return define(`function ${runnerOf(system)}(${words.map(([name]) => `${name}: i64`).join(", ")}): void`, [
    ...(draws ? [`chance.startStream(${++pack.serial});`] : []),
    "gas.begin();",
    `${runnerOf(system)}$source(${args.join(", ")});`,
    `gas.end(${code});`,
  ]);
}
