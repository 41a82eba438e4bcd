// A URL with a question's values in it, as text: none can add a parameter, leave its folder or change the host.

import { OrixError } from "../../base/errors.ts";
import type { Value } from "../../world/values.ts";

export const PLACEHOLDER = /\{([^{}]*)\}/g;

function textOf(value: Value): string {
  return value === null ? "" : typeof value === "object" ? Object.values(value).join(",") : String(value);
}

export function fillAddress(template: string, values: Record<string, Value>): URL {
  const filled = template.replace(PLACEHOLDER, (_, name) => encodeURIComponent(textOf(values[name])));
  // No escape keeps such a segment from being followed.
  if (/\/(\.|%2e){1,2}(\/|$)/i.test(filled.split(/[?#]/)[0])) throw new OrixError('"." and ".." cannot go in a path');
  return new URL(filled);
}
