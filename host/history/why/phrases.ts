// Says in words what a condition asks for, and where it falls short.

import type { Part } from "../../axion/schema.ts";
import { elapsed, type ProbeView, progress, readMsOf, remarkOn, shown, valueIn, waitOf } from "./parts.ts";

const PHRASES = new Map(
  Object.entries({
    "<": "below",
    "<=": "at or below",
    ">": "above",
    ">=": "at or above",
    "==": "equal to",
    "!=": "other than",
  }),
);
const OPPOSITES = new Map(Object.entries({ "<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "==" }));
const MIRRORS = new Map(Object.entries({ "<": ">", "<=": ">=", ">": "<", ">=": "<=" }));

/** A derived bool stands for its expression. */
function isAlias({ operator, type, parts }: Part): boolean {
  return operator === "" && type.kind === "bool" && parts.length === 1;
}

/** The first of the smallest conditions that keep `part` from being `wanted`, and what that one would have to be. */
export function firstFailure(view: ProbeView, part: Part, wanted: boolean): [Part, boolean] {
  const { operator, parts } = part;
  const goesIn = ["&&", "||", "!"].includes(operator) || isAlias(part) || (operator === "held" && wanted);
  const inner = operator === "!" ? !wanted : wanted;
  const failed =
    goesIn && parts.slice(0, operator === "held" ? 1 : undefined).find((each) => valueIn(view, each) !== inner);
  return failed ? firstFailure(view, failed, inner) : [part, wanted];
}

/** What it is for `part` to be `wanted`, as "temperature above 8 °C". */
export function phrase(view: ProbeView, part: Part, wanted: boolean): string {
  const { operator, parts, text } = part;
  const [first, second] = parts;
  if (isAlias(part) || (operator === "!" && first)) return phrase(view, first, wanted === isAlias(part));
  if (!second)
    return operator === "present" && first ? `${wanted ? "a" : "no"} value of ${first.text}` : `${text} ${wanted}`;
  if (PHRASES.has(operator)) {
    const isTurned = first.role === "constant";
    const [subject, bound] = isTurned ? [second, first] : parts;
    const test = wanted ? operator : OPPOSITES.get(operator)!;
    const limit = valueIn(view, bound) === null ? bound.text : shown(view, bound, bound.unit ?? subject.unit);
    return `${subject.text} ${PHRASES.get((isTurned && MIRRORS.get(test)) || test)} ${limit}`;
  }
  if (operator === "&&" || operator === "||") {
    // Where any one operand is enough, name only those that have the wanted value.
    const met = (operator === "||") === wanted ? parts.filter((each) => valueIn(view, each) === wanted) : [];
    const inner = (met.length > 0 ? met : parts).map((each) =>
      ["&&", "||"].includes(each.operator) ? `(${phrase(view, each, wanted)})` : phrase(view, each, wanted),
    );
    return inner.join((operator === "&&") === wanted || met.length > 0 ? " and " : " or ");
  }
  if (operator === "silent")
    return wanted ? `no reading of ${first.text} for ${shown(view, second)}` : `a reading of ${first.text}`;
  if (operator !== "held") return `${text} ${wanted}`;
  return wanted ? `${phrase(view, first, true)} for ${shown(view, second)}` : phrase(view, first, false);
}

function absentIn(view: ProbeView, part: Part): Part | undefined {
  if (valueIn(view, part) !== null) return undefined;
  return part.parts.map((inner) => absentIn(view, inner)).find(Boolean) ?? part;
}

/** Says why a part is not `wanted`, as "temperature is 5 °C, not above 8 °C". */
export function shortfall(view: ProbeView, part: Part, wanted: boolean): string {
  const [first] = part.parts;
  const wait = waitOf(view, part);
  if (wait && part.operator === "held") return `${phrase(view, first, true)} for ${progress(wait)}`;
  if (wait) return `${first.text} has been silent for only ${progress(wait)}`;
  const readMs = part.operator === "silent" && !wanted ? readMsOf(view, first) : undefined;
  if (readMs !== undefined) return `${first.text} has been silent for ${elapsed(view.worldMs - readMs)}`;
  const absent = absentIn(view, part);
  if (absent) return `${absent.text} is absent${remarkOn(view, absent) ? ` (${remarkOn(view, absent)})` : ""}`;
  if (part.operator === "silent" || part.operator === "held") return phrase(view, part, !wanted);
  const subject = PHRASES.has(part.operator) && part.parts.find(({ role }) => role !== "constant");
  return subject
    ? `${subject.text} is ${shown(view, subject)}, not ${phrase(view, part, wanted).slice(subject.text.length + 1)}`
    : `${part.text} is ${shown(view, part)}`;
}
