// `ask`: the question is kept in columns, and what follows from its answer becomes a small rule of its own.

import { ADVICE_MS_MAX } from "../limits.ts";
import type { Pack } from "../model/pack.ts";
import { needSymbol, symbolsOf } from "../model/symbols.ts";
import { DURATION } from "../model/types.ts";
import { fail } from "../syntax/place.ts";
import type { Action } from "../syntax/tree.ts";
import { absentValue } from "./coerce.ts";
import { describeArguments, givenValue } from "./commands.ts";
import { constant, lowerAs } from "./expressions.ts";
import { checkGiven } from "./messages.ts";
import {
  bindAll,
  block,
  call,
  declareLocal,
  innerScope,
  local,
  offset,
  remember,
  type Scope,
  seeded,
  type Word,
} from "./scope.ts";

type Ask = Action & { kind: "ask" };
type BodyLowering = (actions: Action[], scope: Scope, rule: number) => string[];

/** An answer's input has the question's deadline and a verdict before the answer itself. */
export const ANSWER_HEAD_WORDS = 2;

export function declareAdvisers(pack: Pack): void {
  for (const { label, declaration } of symbolsOf(pack, "adviser")) {
    const { name, parameters, within, fields } = declaration;
    const withinMs = Number(constant(within, pack, DURATION).words[0]);
    if (!(withinMs > 0 && withinMs <= ADVICE_MS_MAX)) fail(within.at, "An adviser has from 1ms to 1h. Change it.");
    if (fields.length === 0) fail(name.at, `${label} answers nothing. Give its answer a field.`);
    const bounded = parameters.flatMap(({ annotations }) => annotations).find((note) => note.name === "valid");
    if (bounded) fail(bounded.at, "Nothing checks a question. Remove @valid, and use clamp() where it is asked.");
    const [question, answer] = [parameters, fields].map((each) => describeArguments(pack, name, each));
    pack.advisers.push({ name: label, withinMs, question, answer });
  }
}

function questionWords({ adviser, fields }: Ask, scope: Scope, index: number): Word[] {
  const { name: label, question } = scope.pack.advisers[index];
  checkGiven(label, question, fields);
  return question.flatMap(({ name, type, optional, defaultWords }) => {
    const value = fields.findLast(({ path }) => path.text === name)?.value;
    if (value) return bindAll(scope, lowerAs(value, scope, type), name).words;
    if (defaultWords) return defaultWords.map(BigInt);
    if (optional) return absentValue(type).words;
    return fail(adviser.at, `${label} needs "${name}". Write "ask ${label} { ${name} = … }".`);
  });
}

export function lowerAsk(action: Ask, scope: Scope, rule: number, lowerBody: BodyLowering): void {
  const { pack, entity } = scope;
  if (scope.loops > 0) fail(action.at, "An ask has one question open at a time. Move it out of the loop.");
  const adviser = symbolsOf(pack, "adviser").indexOf(needSymbol(pack, action.adviser, "adviser"));
  const { name, withinMs, answer } = pack.advisers[adviser];
  const words = questionWords(action, scope, adviser);
  const column = remember(scope, `ask_${name.replaceAll(".", "_")}`, 1 + words.length);
  const index = pack.asks.push({ adviser, rule, type: entity!.number - 1, symbol: column }) - 1;
  const asks = call("advice.ask", index, column, withinMs);
  const kept = words.map((word, i) => `${call("set", offset(column, 1 + i), word)};`);
  scope.lines.push(...(kept.length > 0 ? block(`if (${asks})`, kept) : [`${asks};`]));
  // A fallback can lead to the next question.
  pack.recurs = true;

  const gone = new Map([...scope.locals.keys()].map((name) => [name, null]));
  const later: Scope = { ...innerScope(scope), locals: gone, stream: { used: false }, part: undefined };
  const outcome = local(later, "outcome", "i32", call("advice.settle", index, column));
  const answered = innerScope(later);
  answered.locals.delete(action.as.text);
  declareLocal(answered, action.as, givenValue(name, answer, ANSWER_HEAD_WORDS));
  later.lines.push(
    ...block(`if (!TINY && ${outcome} == advice.ANSWER)`, [...lowerBody(action.yes, answered, rule), "acted = true;"]),
    ...block(`if (${outcome} == advice.FALLBACK)`, [...lowerBody(action.no, later, rule), "acted = true;"]),
  );
  entity!.actions.push({ priority: scope.priority, lines: [`// ${scope.owner} asks ${name}`, ...seeded(later)] });
}
