// Each rule of an entity: whether it is on, why, and the parts of its condition with their values.

import type { Explanation, SeenPart } from "../history/answers.ts";
import { type Child, chip, h } from "./dom.ts";
import { label } from "./words.ts";

/** Degrees stay with their number. */
const unbroken = (sentence: string): string => sentence.replaceAll(" °", "\u00a0°");

function partOf({ text, value, shown, remark, wait, isFirstFailure, parts }: SeenPart, mark: string): HTMLElement {
  return h(
    "li",
    {},
    h(
      "div",
      { class: isFirstFailure ? "line part failure" : "line part" },
      h("code", {}, text),
      h("strong", { class: value === true ? "holds" : undefined }, shown),
    ),
    (remark || isFirstFailure) &&
      h("p", { class: "muted" }, [isFirstFailure && mark, remark && unbroken(remark)].filter(Boolean).join(" · ")),
    wait && h("progress", { value: wait.heldMs, max: wait.neededMs, "aria-label": "Time held" }),
    parts.length > 0 &&
      h(
        "ul",
        {},
        parts.map((part) => partOf(part, mark)),
      ),
  );
}

function ruleOf(explanation: Explanation): HTMLElement {
  const { rule, message, isAlarm, fired, trigger, summary, wouldChange } = explanation;
  const isWaiting = (part: SeenPart): boolean =>
    (Boolean(part.wait) && !part.text.startsWith("silent(")) || part.parts.some(isWaiting);
  const state = fired
    ? chip(isAlarm ? "alarm" : "ok", isAlarm ? "Raised" : trigger ? "Acted" : "On")
    : explanation.when && isWaiting(explanation.when)
      ? chip("warn", "Counting")
      : chip("plain", isAlarm ? "Clear" : "Off");
  const clauses = (["applies", "when", "until"] as const).map((name) => {
    const part = explanation[name];
    return (
      part && [h("h4", {}, name), h("ul", { class: "parts" }, partOf(part, fired ? "keeps it on" : "first to fail"))]
    );
  });
  const name = h("strong", {}, (isAlarm && message) || label(rule));
  return h(
    "details",
    { class: "rule", "data-key": `${rule} ${message}` },
    h(
      "summary",
      {},
      h("span", { class: "line" }, name, state),
      h("span", { class: "muted" }, unbroken(summary), " ", h("span", { class: "ask" }, "Why?")),
    ),
    wouldChange && h("p", {}, unbroken(wouldChange)),
    clauses,
  );
}

export function rulesOf(explanations: Explanation[]): Child {
  const rank = ({ isAlarm, fired }: Explanation): number => (isAlarm ? Number(!fired) : 2);
  const rules = explanations.toSorted((a, b) => rank(a) - rank(b)).map(ruleOf);
  return rules.length ? rules : h("p", { class: "muted" }, "No rule applies to it.");
}
