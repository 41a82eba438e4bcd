// Asynchronous request and reply: passes the questions that a site's own worlds ask to the configured advisers, and
// logs each answer as an input. A replica's questions are answered by the site that runs its world.

import type { Plugin, PluginContext } from "../../runtime/plugin.ts";
import { questionsOf } from "../../world/advice.ts";
import { Adviser } from "./adviser.ts";
import { readAdviserState } from "./budget.ts";
import type { AdviserConfig } from "./config.ts";

export interface AdvisersPlugin extends Plugin {
  byName: Map<string, Adviser>;
}

export async function openAdvisers(
  context: PluginContext,
  configs: Record<string, AdviserConfig>,
): Promise<AdvisersPlugin> {
  const byName = new Map<string, Adviser>();
  for (const [name, own] of Object.entries(configs)) {
    byName.set(name, new Adviser(name, own, await readAdviserState(context.store, context.name, name), context));
  }

  /** The world may have moved on since the event, so this checks that its open question is still that one. */
  function dispatch(log: string, handle: number, ask: number, askedMs: number): void {
    const liveWorld = context.gateway.liveWorld(log)!;
    const { world, recorder } = liveWorld;
    const question =
      world.handleOf(handle >>> 8) === handle && questionsOf(world, handle >>> 8).find((each) => each.ask === ask);
    if (!question) return;
    const { name, withinMs } = world.schema.advisers[world.schema.asks[ask].adviser];
    if (question.deadlineMs !== askedMs + withinMs) return;
    const adviser = byName.get(name);
    if (!adviser) {
      const reason = `The world ${log} asks it, and falls back each time. Add ${name} under "advisers".`;
      context.onNotice({ kind: "refusal", cause: "adviser-missing", subject: name, reason });
    }
    const entity = recorder.roster.names.of(world, handle);
    adviser?.enqueue({ liveWorld, schema: world.schema, handle, question, entity });
  }

  return {
    byName,
    onFrame({ frame, log }, commit): void {
      if (frame.kind !== "run" || !context.gateway.liveWorld(log.device)) return;
      for (const { kind, handle, code, worldMs } of frame.events) {
        if (kind === "asked") commit.after.push(() => dispatch(log.device, handle, code, worldMs));
      }
    },
    stop(): void {
      for (const adviser of byName.values()) adviser.stop();
    },
  };
}
