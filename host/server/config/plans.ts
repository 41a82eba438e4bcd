// Checks a world's configuration against its pack, and makes its plan.

import type { Schema } from "../../axion/schema.ts";
import { suggest } from "../../axion/syntax/place.ts";
import { keylessTypes } from "../../pack/bundle.ts";
import { candidateTypes } from "../../readings/entity-types.ts";
import { compileSource, type Source } from "../../readings/payloads/source.ts";
import { zoneOffsets } from "../../readings/time/zones.ts";
import type { ListedEntity, WorldPlan } from "../../runtime/plan.ts";
import { encodeName } from "../../world/names.ts";
import { parseSettings } from "../../world/settings.ts";
import type { ConfigFile, ConfigPath } from "./config.ts";
import type { PackLoader } from "./packs.ts";
import type { WorldConfig } from "./shape.ts";

/** Checks what a world and a listed entity both have. */
async function checkCommon(
  file: ConfigFile,
  path: ConfigPath,
  schema: Schema,
  { set, outputs, sources }: Pick<WorldConfig, "set" | "outputs"> & { sources: Source[] },
): Promise<void> {
  for (const [name, value] of Object.entries(set)) {
    await file.at([...path, "set", name], () => parseSettings(schema, { [name]: value }));
  }
  for (const [index, source] of sources.entries()) {
    await file.at([...path, "sources", index], () => compileSource(schema, source));
  }
  const known = schema.entities.flatMap(({ fields }) =>
    fields.filter(({ role }) => role === "output").map(({ name }) => name),
  );
  for (const [name, { topic }] of Object.entries(outputs)) {
    const at = [...path, "outputs", name];
    if (!known.includes(name)) file.fail(at, `The pack has no such @output. ${suggest(name, known, "Remove this.")}`);
    if (/^\$|[+#{}\p{Cc}]/u.test(topic.replaceAll("{id}", ""))) {
      file.fail(at, "A command's topic has no wildcard, and no name in braces but {id}. Change it.");
    }
  }
}

async function listedOf(
  file: ConfigFile,
  path: ConfigPath,
  schema: Schema,
  given: WorldConfig["entities"][""],
): Promise<[ListedEntity, Source[]]> {
  const name = String(path.at(-1));
  const { entity, set, outputs, retired } = given;
  const sources = given.sources.map((source) => ({ ...source, entity: source.entity ?? entity, name }));
  await checkCommon(file, path, schema, { set, outputs, sources });
  const named = schema.entities.filter((type) => type.name === entity);
  const types = await file.at(path, () =>
    sources.length
      ? sources.map((source) => compileSource(schema, source).type)
      : named.length
        ? named
        : candidateTypes(schema, { entity }),
  );
  if (new Set(types).size > 1 && !retired) {
    file.fail(path, `It could be a ${types.map((type) => type.name).join(" or a ")}. Give one as its "entity".`);
  }
  if (!(await file.at(path, () => encodeName(types[0], name))) || !/^\P{Cc}+$/u.test(name)) {
    file.fail(path, `A listed entity needs a printable name, and a @key in ${types[0].name} to hold it.`);
  }
  return [{ name, type: schema.entities.indexOf(types[0]), set, outputs, isRetired: retired }, sources];
}

export async function planOf(
  file: ConfigFile,
  packs: PackLoader,
  name: string,
  world: WorldConfig,
): Promise<WorldPlan> {
  const path = ["worlds", name];
  const bundles = await packs.load([...path, "pack"], world.pack, name);
  const bundle = bundles.find((each) => keylessTypes(each).length === 0);
  if (!bundle)
    return file.fail(
      [...path, "pack"],
      "This bundle has an entity with no @key to name sensors by. Give its source instead.",
    );
  const { schema } = bundle;
  await checkCommon(file, path, schema, world);
  const { set, outputs, zone, forget, limit, rate, report } = world;
  if (zone !== undefined) await file.at([...path, "zone"], () => zoneOffsets(zone));
  const sources: Source[] = [...world.sources];
  const entities: ListedEntity[] = [];
  for (const [entity, given] of Object.entries(world.entities)) {
    const [listed, entitySources] = await listedOf(file, [...path, "entities", entity], schema, given);
    entities.push(listed);
    sources.push(...entitySources);
  }
  const tiers = { quietMs: report.quiet, nearMs: Math.min(report.near, report.quiet), batch: report.batch };
  return { name, bundle, set, sources, entities, outputs, entitiesMax: limit, rate, zone, forget, ...tiers };
}
