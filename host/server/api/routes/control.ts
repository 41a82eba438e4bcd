// Settings, commands and tags.

import * as z from "zod";
import { parseDuration } from "../../../axion/duration.ts";
import { done } from "../../../base/answers.ts";
import { HttpError } from "../../../base/http-server.ts";
import { shadow, target } from "../../../plugins/settings/answers.ts";
import { changeSettings, changeTag, type OperatorContext, sendCommand } from "../../../plugins/settings/operations.ts";
import { readShadows } from "../../../plugins/settings/shadow.ts";
import { type ControlTarget, readTags, tagged } from "../../../store/controls.ts";
import { type Call, entity, type Route, route, text, world } from "../route.ts";

const READ = { method: "GET", role: "viewer" } as const;
const WRITE = { method: "POST", role: "operator", cost: 5 } as const;

const tag = text("A tag");
const one = { world, entity: entity.optional() };
const some = { ...one, world: world.optional(), tag: text("In place of a world: all that have this tag").optional() };
const scalar = z.union([z.string().max(1000), z.number(), z.boolean()]);

function operatorOf({ store, config, grant, worlds, site }: Call): OperatorContext {
  return {
    store,
    hasUpstream: Boolean(config.upstream),
    who: grant.name,
    utcMs: site.context.clock.utcMs,
    withWorld: (log, read) => worlds.each([log], (view) => read(view.world)),
  };
}

/** auth.ts has checked a world. A tag is all or nothing, so that nobody takes a part of a group for the whole. */
async function targetsOf(
  given: { world?: string; entity?: string; tag?: string },
  call: Call,
): Promise<ControlTarget[]> {
  if (given.world !== undefined && given.tag === undefined) return [{ log: given.world, entity: given.entity ?? "" }];
  if (given.tag === undefined || (given.world ?? given.entity) !== undefined)
    throw new HttpError(400, 'Give either "world", perhaps with "entity", or "tag".');
  const members = await tagged(call.store, given.tag);
  const readable = members.filter(({ log }) => call.mayRead(log));
  if (!readable.length)
    throw new HttpError(404, `This token has nothing with the tag "${given.tag}". Tag something first.`);
  if (readable.length < members.length)
    throw new HttpError(
      403,
      `The tag "${given.tag}" reaches beyond this token's worlds. Name each world, or ask an admin.`,
    );
  return members;
}

function announced<Each extends ControlTarget>(
  targets: Each[],
  { live }: Call,
): (Omit<Each, "log"> & { world: string })[] {
  for (const { log } of targets) live.markChanged(log);
  return targets.map(({ log, ...rest }) => ({ world: log, ...rest }));
}

export const CONTROL_ROUTES: Route[] = [
  route({
    ...READ,
    path: "/controls",
    operation: "getControls",
    takes: one,
    summary: "Desired and reported settings, commands and their outcomes, and tags",
    gives: shadow,
    answer: async (given, call) => (await readShadows(operatorOf(call), await targetsOf(given, call)))[0],
  }),
  route({
    ...WRITE,
    path: "/settings",
    operation: "changeSettings",
    summary: "Change settings of a world, an entity, a device or a tagged group, online or not",
    takes: { ...some, values: z.record(z.string(), scalar.nullable()).describe("By setting. Null takes a value away") },
    gives: z.array(target),
    answer: async (given, call) =>
      announced(await changeSettings(operatorOf(call), await targetsOf(given, call), given.values), call),
  }),
  route({
    ...WRITE,
    path: "/commands",
    operation: "sendCommand",
    summary: "Send a command, which is applied at most once",
    takes: {
      ...some,
      name: text('One of the pack\'s, or "override" or "release"'),
      args: z
        .record(z.string(), z.union([scalar, z.array(scalar).max(4)]).nullable())
        .describe("By name")
        .default({}),
      expires: text("How long it may wait, such as 1h; by default 15m").optional(),
    },
    gives: z.array(target.extend({ id: z.string() })),
    async answer(given, call) {
      const expiryMs = given.expires === undefined ? undefined : Number(parseDuration(given.expires)?.ms);
      return announced(await sendCommand(operatorOf(call), await targetsOf(given, call), given, expiryMs), call);
    },
  }),
  route({
    ...READ,
    path: "/tags",
    operation: "listTags",
    takes: {},
    summary: "The tags of the worlds, entities and devices that this token may read",
    gives: z.array(target.extend({ tag: z.string() })),
    answer: async (_, { store, mayRead }) =>
      (await readTags(store)).filter(({ log }) => mayRead(log)).map(({ log, ...rest }) => ({ ...rest, world: log })),
  }),
  ...[true, false].map((isOn) =>
    route({
      ...WRITE,
      method: isOn ? "POST" : "DELETE",
      path: "/tags",
      operation: isOn ? "addTag" : "removeTag",
      summary: isOn ? "Tag a world, an entity or a device" : "Take a tag off",
      takes: { ...one, tag },
      gives: done,
      async answer({ tag: name, ...given }, call) {
        const targets = await targetsOf(given, call);
        await changeTag(operatorOf(call), name, targets, isOn);
        announced(targets, call);
        return { ok: true } as const;
      },
    }),
  ),
];
