// Rules' open questions, and the inputs that answer them. Nothing here calls an adviser: see host/plugins/advisers.

import type { Ask, Schema, ValueType } from "../axion/schema.ts";
import { ABSENT } from "./abi.ts";
import { argumentWords, readArguments } from "./arguments.ts";
import type { Value } from "./values.ts";
import type { World } from "./world.ts";

/** Why a rule's fallback ran, numbered from 1 in an input or event. The kernel finds the first by itself. */
export const REFUSALS = ["late", "unfit", "failed", "budget", "off"] as const;
export type Refusal = (typeof REFUSALS)[number];
export const REFUSAL_TYPE: ValueType = {
  kind: "enum",
  name: "Refusal",
  members: Object.fromEntries(REFUSALS.map((name, index) => [name, index + 1])),
};

/** The kind of the note that tells of a call and its cost. */
export const ADVICE_NOTE = "advice";

/** The words of an answer, or why there is none. */
export type AdviserReply = bigint[] | Refusal;

export interface Question {
  /** Its index in `schema.asks`. */
  ask: number;
  /** In world time. It also tells this question from the ask's others. */
  deadlineMs: number;
  values: Record<string, Value>;
}

/** The name under which an open question is shown in an entity's state. */
export function askTitle({ rules, advisers }: Schema, { rule, adviser }: Ask): string {
  return `${rules[rule].name}.${advisers[adviser].name}`;
}

export function questionsOf(world: World, entity: number): Question[] {
  return world.schema.asks.flatMap(({ adviser, type, column }, ask) => {
    const deadline = type === world.typeOf(entity) ? world.get(entity, column) : ABSENT;
    if (deadline === ABSENT) return [];
    const { question } = world.schema.advisers[adviser];
    const values = readArguments(question, (word) => world.get(entity, column + 1 + word));
    return [{ ask, deadlineMs: Number(deadline), values }];
  });
}

/** The words of an answer, or a UsageError that says how it does not fit. */
export function checkAnswer(schema: Schema, adviser: number, values: Record<string, unknown>): bigint[] {
  const { name, answer } = schema.advisers[adviser];
  return argumentWords(`The answer of ${name}`, answer, values);
}

export function answerOperands(schema: Schema, { ask, deadlineMs }: Question, reply: AdviserReply): bigint[] {
  const rest = typeof reply === "string" ? [1 + REFUSALS.indexOf(reply)] : [0, ...reply];
  const operands = [schema.commands.length + ask, deadlineMs, ...rest];
  return Array.from({ length: schema.answerWords }, (_, index) => BigInt(operands[index] ?? 0));
}

/** A logged answer: its ask, and its values as `checkAnswer` would take them, or its refusal. */
export function describeAnswer(
  schema: Schema,
  operands: bigint[],
): { ask: Ask; said: Record<string, Value> | Refusal } {
  const [code, , verdict, ...words] = operands;
  const ask = schema.asks[Number(code) - schema.commands.length];
  if (verdict) return { ask, said: REFUSALS[Number(verdict) - 1] ?? "failed" };
  return { ask, said: readArguments(schema.advisers[ask.adviser].answer, (word) => words[word]) };
}
