// Makes the list of alarms agree with the site's own worlds: at each start, and after each upgrade or salvage.

import { readAlarms } from "../../store/alarms.ts";
import type { World } from "../../world/world.ts";
import { diffAlarms } from "../alarms/diff.ts";
import type { EventItem } from "../outbox/items.ts";
import type { OnFrame } from "../outbox/log-appender.ts";
import type { Plugin, PluginContext } from "../plugin.ts";

const CAUSES = ["start", "restore", "upgrade"];

export class AlarmReconciler implements Plugin {
  private readonly context: PluginContext;
  private isOpen = false;

  constructor(context: PluginContext) {
    this.context = context;
  }

  /** Once the worlds are recovered, and before they take any message. */
  async open(): Promise<void> {
    const { cluster, worldNames } = this.context;
    if (cluster.isLeader) for (const log of worldNames) await this.reconcile(log);
    this.isOpen = true;
  }

  readonly onFrame: OnFrame = ({ frame, log: { device: log } }, commit) => {
    const { worldNames, onNotice } = this.context;
    if (frame.kind !== "base" || !CAUSES.includes(frame.cause) || !this.isOpen || !worldNames.has(log)) return;
    const onError = (error: unknown): void =>
      onNotice({ kind: "failure", cause: "store", subject: log, reason: `${error}` });
    commit.after.push(() => void this.reconcile(log).catch(onError));
  };

  private reconcile(log: string): Promise<void> {
    const { store, gateway, committer, clock } = this.context;
    return committer.betweenCommits(async () => {
      const stored = await readAlarms<EventItem>(store, log);
      const correct = (world?: World): void => {
        world?.seal();
        const items = diffAlarms(log, world, [...stored, ...committer.unsavedItems], clock.utcMs());
        if (items.length) committer.add({ items });
      };
      const liveWorld = gateway.liveWorld(log);
      if (liveWorld) gateway.run(liveWorld, () => correct(liveWorld.world));
      else correct();
    });
  }
}
