// What the calls for settings, commands and tags give: see answers.ts.

import * as z from "zod";
import type { ValueType } from "../../../axion/schema.ts";
import type { Sheet } from "../../../plugins/settings/sheet.ts";
import type { Value } from "../../../world/values.ts";
import { flag, ms, text } from "./basics.ts";

const value = z.unknown() as z.ZodType<Value>;
const type = z.looseObject({ kind: text }) as unknown as z.ZodType<ValueType>;
const target = z.object({ world: text, entity: text.describe("Empty for a whole world or device") });
const author = z.object({ who: text, place: z.enum(["here", "on the device", "on site", "at the hub"]), timeMs: ms });
const edit = author.extend({ value: text.nullable(), isInherited: flag });

const setting = z.object({
  name: text,
  type,
  takes: text,
  desired: text.nullable(),
  reported: text,
  edit: edit.nullable(),
  losers: z.array(edit),
  exceptions: z.array(text),
});

const command = author.extend({
  id: text,
  entity: text,
  name: text,
  args: z.record(text, z.unknown()),
  expiresMs: ms,
  state: z.enum(["pending", "applied", "expired", "refused", "unconfirmed"]),
  reason: text,
  endedMs: ms.nullable(),
});

const argument = z.object({ name: text, type, takes: text, isNeeded: flag, default: value });

export const CONTROL_ANSWERS: Record<string, z.ZodType> = {
  getControls: target.extend({
    tags: z.array(text),
    settings: z.array(setting),
    commands: z.array(command),
    offers: z.array(z.object({ name: text, output: text.optional(), args: z.array(argument) })),
    overrides: z.array(z.object({ output: text, value, force: flag, untilMs: ms.nullable() })),
  }) satisfies z.ZodType<Sheet>,
  changeSettings: z.array(target),
  sendCommand: z.array(target.extend({ id: text })),
  listTags: z.array(target.extend({ tag: text })),
};
