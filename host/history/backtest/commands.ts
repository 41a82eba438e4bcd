// Gives a log's commands and answers to another pack, by their names. No adviser is asked again.

import type { Schema } from "../../axion/schema.ts";
import { OrixError } from "../../base/errors.ts";
import { Input } from "../../world/abi.ts";
import { answerOperands, askTitle, checkAnswer, describeAnswer, questionsOf } from "../../world/advice.ts";
import { checkCommand, describeCommand } from "../../world/commands.ts";
import type { InputView } from "../../world/inputs.ts";
import type { World } from "../../world/world.ts";

function commandFor(logged: Schema, operands: bigint[], world: World, entity: number): bigint[] {
  const { name, args } = describeCommand(logged, operands);
  return checkCommand(world.schema, world.typeOf(entity), name, args);
}

/** An answer goes to the same rule's question in the new world, if one is open. */
function answerFor(logged: Schema, operands: bigint[], world: World, entity: number): bigint[] | undefined {
  const { schema } = world;
  const { ask, said } = describeAnswer(logged, operands);
  const title = askTitle(logged, ask);
  const question = questionsOf(world, entity).find((each) => askTitle(schema, schema.asks[each.ask]) === title);
  if (!question) return undefined;
  const reply = typeof said === "string" ? said : checkAnswer(schema, schema.asks[question.ask].adviser, said);
  return answerOperands(schema, question, reply);
}

/** `input` is a `command` or an `answer` under `logged`. One that does not fit the world's pack is left out. */
export function passCommand(logged: Schema, input: InputView, world: World, entity: number): void {
  const { kind, worldMs } = input;
  // A timer may ask the question.
  if (worldMs > world.nowMs) world.input(Input.advance, 0, worldMs - 1);
  if (world.typeOf(entity) < 0) return;
  let operands: bigint[] | undefined;
  try {
    operands = (kind === Input.command ? commandFor : answerFor)(logged, input.operands(), world, entity);
  } catch (error) {
    if (!(error instanceof OrixError)) throw error;
  }
  if (operands) world.input(kind, entity, worldMs, ...operands);
}
