import { closest, distance } from "fastest-levenshtein";
import { OrixError } from "../../base/errors.ts";

export interface SourcePosition {
  /** As the user would type it. */
  file: string;
  line: number;
  column: number;
}

/** Refuses the pack. `message` gives the cause, then the remedy. */
export function fail(at: SourcePosition, message: string): never {
  throw new OrixError(`${at.file}:${at.line}:${at.column}: ${message}`);
}

const CHOICES_SHOWN_MAX = 12;

/** The remedy for an unknown name: the likeliest of `known`, else the choices if they are few, else `otherwise`. */
export function suggest(name: string, known: Iterable<string>, otherwise: string): string {
  const choices = [...new Set(known)];
  if (choices.length === 0) return otherwise;
  const folded = choices.map((choice) => choice.toLowerCase());
  const best = closest(name.toLowerCase(), folded);
  if (distance(name.toLowerCase(), best) <= Math.max(name.length > 3 ? 2 : 1, name.length / 3)) {
    return `Did you mean "${choices[folded.indexOf(best)]}"?`;
  }
  return choices.length <= CHOICES_SHOWN_MAX ? `Use one of: ${choices.join(", ")}.` : otherwise;
}
