// Logs the outcome of a question in its world: first a note for people, and then the input that rules see.

import type { Schema } from "../../axion/schema.ts";
import type { LiveWorld } from "../../runtime/gateway/live-world.ts";
import type { Clock } from "../../sync/link.ts";
import { Input } from "../../world/abi.ts";
import { ADVICE_NOTE, type AdviserReply, answerOperands, type Question } from "../../world/advice.ts";
import { readArguments } from "../../world/arguments.ts";
import { NOTE_BYTES_MAX } from "../../world/limits.ts";
import { noteInputs } from "../../world/notes.ts";
import type { AdviserCost } from "./budget.ts";

export interface PendingQuestion {
  liveWorld: LiveWorld;
  /** The pack that asked, which may be replaced before the reply comes. */
  schema: Schema;
  handle: number;
  entity: string;
  question: Question;
}

export interface AdviceOutcome {
  reply: AdviserReply;
  /** For a refusal. */
  reason?: string;
  cost: AdviserCost;
  tookMs: number;
}

/** Brings the world up to the present, or leaves it where a sensor with a fast clock has put it. */
function worldMsOf(liveWorld: LiveWorld, clock: Clock): number {
  return liveWorld.releases.guard(() => {
    const utcMs = liveWorld.now(clock.steadyMs(), clock.utcMs());
    liveWorld.recorder.advance(utcMs);
    return Math.max(liveWorld.world.nowMs, utcMs - liveWorld.world.utcOffsetMs!);
  });
}

function isOpen({ liveWorld: { world }, schema, handle, question }: PendingQuestion): boolean {
  const [index, { column }] = [handle >>> 8, schema.asks[question.ask]];
  const isSame = world.schema === schema && world.handleOf(index) === handle && world.typeOf(index) >= 0;
  return isSame && world.get(index, column) === BigInt(question.deadlineMs);
}

/** Gives the outcome as it was logged, which is a refusal if the question has lapsed meanwhile. */
export function logOutcome(pending: PendingQuestion, given: AdviceOutcome, clock: Clock): AdviceOutcome {
  const { liveWorld, schema, handle, entity, question } = pending;
  const worldMs = worldMsOf(liveWorld, clock);
  const { world } = liveWorld;
  const isInTime = worldMs < question.deadlineMs && isOpen(pending);
  const isWasted = !isInTime && typeof given.reply !== "string";
  const outcome: AdviceOutcome = isWasted ? { ...given, reply: "late", reason: "It came after the deadline." } : given;
  const { reply, reason, cost, tookMs } = outcome;
  const { adviser, rule } = schema.asks[question.ask];
  const { name, answer } = schema.advisers[adviser];
  const rest = { refusal: typeof reply === "string" ? reply : undefined, reason, cost, tookMs };
  const said = typeof reply === "string" ? undefined : readArguments(answer, (word) => reply[word]);
  const full = JSON.stringify({ question: question.values, answer: said, ...rest });
  // If escapes make it too long for a note, the question and answer are left out. A replay shows both anyway.
  const text = Buffer.byteLength(JSON.stringify(full)) < NOTE_BYTES_MAX / 2 ? full : JSON.stringify(rest);
  world.apply(
    noteInputs(world, { kind: ADVICE_NOTE, who: name, text, entity, rule: schema.rules[rule].name }, worldMs),
  );
  // If a release traps on the answer, the world falls back to the earlier pack, which asked no such question.
  liveWorld.releases.guard(() => {
    if (isInTime && liveWorld.world === world)
      world.input(Input.answer, handle >>> 8, worldMs, ...answerOperands(schema, question, reply));
  });
  return outcome;
}
