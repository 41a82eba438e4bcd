// Fills a URL template with a question's values, escaped so that none can add a parameter or change the path or host.

import { OrixError } from "../../base/errors.ts";
import type { Value } from "../../world/values.ts";

export const PLACEHOLDER = /\{([^{}]*)\}/g;

function textOf(value: Value): string {
  return value === null ? "" : typeof value === "object" ? Object.values(value).join(",") : String(value);
}

export function fillUrl(template: string, values: Record<string, Value>): URL {
  const filled = template.replace(PLACEHOLDER, (_, name) => encodeURIComponent(textOf(values[name])));
  // URL parsers resolve a dot segment even if it is escaped.
  if (/\/(\.|%2e){1,2}(\/|$)/i.test(filled.split(/[?#]/)[0])) throw new OrixError('"." and ".." cannot go in a path');
  return new URL(filled);
}
