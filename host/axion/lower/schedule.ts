import { DURATION } from "../model/types.ts";
import { fail } from "../syntax/place.ts";
import type { Expression } from "../syntax/tree.ts";
import { lowerWord } from "./expressions.ts";
import { call, remember, type Scope, type Word } from "./scope.ts";

export function positiveDuration(expression: Expression, scope: Scope): Word {
  const word = lowerWord(expression, scope, DURATION);
  if (typeof word === "bigint" && word <= 0n) fail(expression.at, "This duration must be above zero. Change it.");
  return word;
}

export function everyCode(period: Expression, scope: Scope): string {
  scope.pack.recurs = true;
  return call("schedule.every", remember(scope, "next", 1), positiveDuration(period, scope), scope.priority);
}
