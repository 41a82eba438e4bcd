// Checks that several bridges' configurations need.

import { suggest } from "../../axion/syntax/place.ts";
import type { Secret } from "../../readings/yaml/shapes.ts";
import type { WorldPlan } from "../../runtime/plan.ts";
import type { PlanContext, SectionPath } from "./bridge.ts";

export function worldNamed(name: string, path: SectionPath, { worlds, fail }: PlanContext): WorldPlan {
  const names = worlds.map((world) => world.name);
  return (
    worlds[names.indexOf(name)] ??
    fail(path, `There is no world "${name}". ${suggest(name, names, 'Give one of those under "worlds".')}`)
  );
}

/** The message does not repeat the URL, which may be a secret. */
export function sinkUrl({ text = "" }: Secret, { fail }: PlanContext): URL {
  const url = URL.parse(text);
  if (url && /^https?:$/.test(url.protocol) && !url.username && !url.password) return url;
  return fail(["url"], "Give a URL that starts with http:// or https://, with no password in it.");
}

/** A token that was pasted with its line's end would otherwise fail each request, and say little. */
export function tokenText({ text = "" }: Secret, path: SectionPath, { fail }: PlanContext): string {
  if (/^[!-~]+$/.test(text.trim())) return text.trim();
  return fail(path, "A token has only ASCII letters, digits and signs, with no space. Set it again.");
}

/** The worlds whose entities a bridge shows: those named, or else all. */
export function exposedWorlds(names: string[] | undefined, context: PlanContext): string[] {
  const { worlds, fail } = context;
  if (worlds.length === 0) fail([], 'This shows the entities of "worlds", and there are none. Set it on each gateway.');
  if (!names) return worlds.map(({ name }) => name);
  return [...new Set(names.map((name, index) => worldNamed(name, ["worlds", index], context).name))];
}
