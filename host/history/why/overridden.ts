// Why an output is not what its rules say.

import type { Override } from "../../world/commands.ts";
import { formatDuration } from "../../world/values.ts";
import type { Explanation } from "../answers.ts";
import type { ExplainedAt } from "./explanation.ts";

export function explainOverride(
  [rule, { value, remainingMs, force }]: [title: string, Override],
  { entity, worldMs, unreached, label }: ExplainedAt,
): Explanation {
  const time = label(worldMs);
  const shown = typeof value === "string" ? value : JSON.stringify(value);
  return {
    entity,
    rule,
    isAlarm: false,
    time,
    unreached,
    testedAt: time,
    fired: true,
    summary: `A command holds this output at ${shown} for another ${formatDuration(remainingMs)}, whatever the rules set.`,
    wouldChange: `It ends sooner on the command release${force ? "" : ", or if an input that drives the output is absent"}.`,
  };
}
