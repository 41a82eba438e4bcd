// A recording in place of a model. Each device plays one of its entities from a place of its own, in a loop.

import type { Model, Plant } from "./model.ts";
import type { FleetPlan } from "./plan.ts";

export function recordedModel({ traces, stepSeconds }: FleetPlan): Model {
  function start({ random, truth }: Plant): () => void {
    const { seconds, fields, values } = traces![random.below(traces!.length)];
    const length = seconds.at(-1)! - seconds[0] + stepSeconds;
    let next = random.below(seconds.length);
    let now = seconds[next];
    return () => {
      while (seconds[next] <= now) {
        truth[fields[next]] = values[next];
        next = (next + 1) % seconds.length;
        if (next === 0) now -= length;
      }
      now += stepSeconds;
    };
  }
  return { stepSeconds, sensors: {}, start };
}
