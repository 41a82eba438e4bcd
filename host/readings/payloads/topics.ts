// Topic templates: MQTT filters whose wildcards may have names. {id} is one level, and {id...} is one or more.

import { UsageError } from "../../base/errors.ts";
import { quote } from "../report.ts";

export interface Topic {
  /** What to subscribe to. */
  filter: string;
  /** The named levels, or undefined for another topic. */
  match(topic: string): Record<string, string> | undefined;
}

const NAMED = /^\{([a-z]\w*)(\.\.\.)?\}$/i;

function checkTemplate(template: string, levels: string[]): void {
  const names = levels.flatMap((level) => NAMED.exec(level)?.[1] ?? []);
  const misplaced = levels.some(
    (level, at) =>
      /[{}+#]/.test(level) && !NAMED.test(level) && level !== "+" && (level !== "#" || at < levels.length - 1),
  );
  const open = levels.filter((level) => NAMED.exec(level)?.[2]).length;
  if (template && !misplaced && open < 2 && new Set(names).size === names.length) return;
  throw new UsageError(
    `${quote(template)} is not a topic. Each of +, {name} and {name...} must fill a level, # must be last, a name may ` +
      "come once, and only one may have dots.",
  );
}

export function compileTopic(template: string): Topic {
  const levels = template.split("/");
  checkTemplate(template, levels);
  const filters = levels.map((level) => (NAMED.test(level) ? (level.endsWith("...}") ? "#" : "+") : level));
  const patterns = levels.map((level, at) => {
    const [, name, several] = NAMED.exec(level) ?? [];
    const slash = at > 0 ? "/" : "";
    if (level === "#") return at > 0 ? "(?:/.*)?" : ".*";
    if (name) return `${slash}(?<${name}>${several ? ".+" : "[^/]+"})`;
    return slash + (level === "+" ? "[^/]*" : level.replace(/[^\w]/g, "\\$&"));
  });
  // As in MQTT, a leading wildcard leaves out the broker's own topics.
  const pattern = new RegExp(`^${"+#".includes(filters[0] || "/") ? "(?!\\$)" : ""}${patterns.join("")}$`, "s");
  return {
    filter: filters.slice(0, filters.indexOf("#") + 1 || undefined).join("/"),
    match(topic: string): Record<string, string> | undefined {
      const found = pattern.exec(topic);
      return found ? (found.groups ?? {}) : undefined;
    },
  };
}
