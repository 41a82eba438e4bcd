// Hands the questions of a site's own worlds to the configured advisers. A replica's are answered by its sender.

import type { Plugin, PluginContext } from "../../runtime/plugin.ts";
import { questionsOf } from "../../world/advice.ts";
import { readAccount } from "./account.ts";
import { Adviser } from "./adviser.ts";
import type { AdviserConfig } from "./config.ts";

export interface Advisers extends Plugin {
  byName: Map<string, Adviser>;
}

export async function openAdvisers(context: PluginContext, configs: Record<string, AdviserConfig>): Promise<Advisers> {
  const byName = new Map<string, Adviser>();
  for (const [name, own] of Object.entries(configs)) {
    byName.set(name, new Adviser(name, own, await readAccount(context.store, context.name, name), context));
  }

  /** The question is read from the world as it is by now, and must be the very one that the event announced. */
  function takeUp(log: string, handle: number, ask: number, askedMs: number): void {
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
    adviser?.take({
      liveWorld,
      schema: world.schema,
      handle,
      question,
      entity: recorder.roster.names.of(world, handle),
    });
  }

  return {
    byName,
    onFrame({ frame, log }, commit): void {
      if (frame.kind !== "run" || !context.gateway.liveWorld(log.device)) return;
      for (const { kind, handle, code, worldMs } of frame.events) {
        if (kind === "asked") commit.after.push(() => takeUp(log.device, handle, code, worldMs));
      }
    },
    stop(): void {
      for (const adviser of byName.values()) adviser.stop();
    },
  };
}
