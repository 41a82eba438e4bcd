// Runs a hub's roll-outs: it asks the targets that are due, answers their reports, and moves each roll-out on.
// All that it knows is in the store, and no order goes out before the store has what led to it.

import { SerialQueue } from "../../base/serial-queue.ts";
import type { Context } from "../../runtime/context.ts";
import type { Plugin } from "../../runtime/plugin.ts";
import type { Write } from "../../store/driver.ts";
import { recordAction } from "../../store/leaves.ts";
import * as stored from "../../store/rollouts.ts";
import { readReport, UPDATE_SUBJECT, type UpdateOrder, type UpdateReport, writeOrder } from "../../sync/orders.ts";
import { afterAsking, askAfterMs, faultOf, isAsked, isPaused, isRollingBack, judgeReport, nextPhase } from "./judge.ts";
import { ASKS_PER_TICK, DOWNLOADS_MAX, IDLE_TICK_MS, REPORTS_MAX, TICK_MS } from "./limits.ts";
import { type ImageMaker, parcelMaker } from "./parcels.ts";
import { rolloutWatcher } from "./watcher.ts";

/** Of several hubs, the leader asks and judges. Each answers the reports that come to it. */
export class Rollouts implements Plugin {
  readonly onFrame = rolloutWatcher;
  private readonly context: Context;
  private readonly parcelOf: ReturnType<typeof parcelMaker>;
  /** The latest of each sender. */
  private readonly reports = new Map<string, UpdateReport>();
  private readonly queue = new SerialQueue();
  private cancelTick = (): void => {};
  private isStopped = false;

  constructor(context: Context, makeImage: ImageMaker) {
    this.context = context;
    this.parcelOf = parcelMaker(context.packs, makeImage);
  }

  start(): void {
    this.context.below.handlers.set(UPDATE_SUBJECT, ({ party, body }) => this.take(party, readReport(body)));
    this.tickAfter(0);
  }

  stop(): Promise<void> {
    this.isStopped = true;
    this.cancelTick();
    return this.queue.idle();
  }

  private enqueue(job: () => Promise<void>): void {
    this.queue
      .run(() => (this.isStopped ? undefined : job()))
      .catch((error) => {
        this.context.onNotice({ kind: "failure", cause: "rollout", subject: "hub", reason: `${error}` });
      });
  }

  private tickAfter(delayMs: number): void {
    if (this.isStopped) return;
    this.cancelTick = this.context.clock.after(delayMs, () =>
      this.enqueue(async () => {
        let rollouts: stored.Rollout[] = [];
        try {
          if (this.context.cluster.isLeader) rollouts = await stored.openRollouts(this.context.store);
          for (const rollout of rollouts) await this.attend(rollout);
        } finally {
          this.tickAfter(rollouts.some(({ phase }) => phase !== "done") ? TICK_MS : IDLE_TICK_MS);
        }
      }),
    );
  }

  private take(name: string, report: UpdateReport | undefined): void {
    if (!report || this.reports.size >= REPORTS_MAX) return;
    // Those that have already arrived join one commit.
    if (this.reports.size === 0) this.context.clock.soon(() => this.enqueue(() => this.answer()));
    this.reports.set(name, report);
  }

  private send(party: string, order: UpdateOrder): void {
    this.context.below.send({ subject: UPDATE_SUBJECT, party, body: writeOrder(order) });
  }

  private commit(...writes: Write[]): Promise<void> {
    return this.context.committer.commit({ writes: writes.filter(({ rows }) => rows.length > 0) });
  }

  private changeOf(rollout: stored.Rollout, from: stored.RolloutTarget, to: stored.RolloutTarget): stored.TargetChange {
    const dueMs = Math.ceil(this.context.clock.utcMs() + askAfterMs(rollout, to));
    return { from, to, dueMs: isAsked(rollout, to) ? dueMs : null };
  }

  private async answer(): Promise<void> {
    const { store, clock } = this.context;
    const reports = [...this.reports];
    this.reports.clear();
    const rollouts = new Map<number, stored.Rollout>();
    const changes: stored.TargetChange[] = [];
    const orders: [string, UpdateOrder][] = [];
    for (const [name, report] of reports) {
      const from = await stored.targetOf(store, name);
      if (!from) continue;
      const rollout = rollouts.get(from.rollout) ?? (await stored.readRollout(store, from.rollout))!;
      rollouts.set(rollout.id, rollout);
      const frames = (await store.logs(name)).at(-1)?.frames ?? 0;
      const parcel = (): ReturnType<typeof this.parcelOf> => this.parcelOf(rollout, report);
      const { target, order } = await judgeReport(rollout, from, { report, nowMs: clock.utcMs(), frames, parcel });
      if (target !== from) changes.push(this.changeOf(rollout, from, target));
      if (order) orders.push([name, order]);
    }
    await this.commit(stored.changeTargets(changes));
    for (const [name, order] of orders) this.send(name, order);
  }

  private async attend(rollout: stored.Rollout): Promise<void> {
    if (rollout.phase === "done") return this.ask(rollout, DOWNLOADS_MAX);
    const tally = await stored.countTargets(this.context.store, rollout.id, rollout.reach);
    const busy = isRollingBack(rollout) ? 0 : tally.stages.loading + tally.stages.switching;
    if (!(await this.moveOn(rollout, tally))) await this.ask(rollout, DOWNLOADS_MAX - busy);
  }

  /** `room` is for those that have yet to begin. */
  private async ask(rollout: stored.Rollout, room: number): Promise<void> {
    const { store, clock } = this.context;
    // While the hub has no broker, no target is taken for silent.
    if (!this.context.bus.isUp) return;
    const due = await stored.dueTargets(store, rollout, clock.utcMs(), ASKS_PER_TICK);
    const order: UpdateOrder = { type: isRollingBack(rollout) ? "revert" : "ask", number: rollout.terms.number };
    const begun = due.filter(({ stage }) => stage !== "waiting" && stage !== "unreached").length;
    const changes = due.slice(0, begun + Math.max(room, 0)).map((target) => {
      if (!isAsked(rollout, target) || isPaused(rollout, target)) return this.changeOf(rollout, target, target);
      this.send(target.name, order);
      return this.changeOf(rollout, target, afterAsking(rollout, target));
    });
    await this.commit(stored.changeTargets(changes));
  }

  /** True if its phase or reach has changed. */
  private async moveOn(rollout: stored.Rollout, tally: stored.RolloutCounts): Promise<boolean> {
    const { store, clock, onNotice } = this.context;
    const { id, phase, reach, isHalted } = rollout;
    const subject = `roll-out ${id}`;
    const fault = isRollingBack(rollout) ? undefined : faultOf(rollout, tally);
    if (fault) {
      const action = { action: "rollout-fail", who: "", subject: String(id), detail: fault };
      await recordAction(store, action, clock.utcMs(), stored.beginRollback(id, fault));
      onNotice({ kind: "failure", cause: "rollout-failed", subject, reason: `it is rolled back, since ${fault}` });
      return true;
    }
    const [next, nextReach] = nextPhase(rollout, tally);
    if (isHalted || (next === phase && nextReach === reach)) return false;
    await this.commit(stored.movePhase(rollout, next, nextReach));
    if (next !== phase) onNotice({ kind: "news", cause: `rollout-${next}`, subject, reason: `its phase is "${next}"` });
    return true;
  }
}
