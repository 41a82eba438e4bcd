// Canary roll-outs of a pack. The hub polls the targets that are due, answers their reports, and advances each
// roll-out. All state is in the store, and an answer to a report is sent only once its cause is committed.

import { Retry } from "../../base/retry.ts";
import type { Context } from "../../runtime/context.ts";
import type { OnFrame } from "../../runtime/outbox/log-appender.ts";
import type { Plugin } from "../../runtime/plugin.ts";
import type { Write } from "../../store/driver.ts";
import { recordAction } from "../../store/leaves.ts";
import * as stored from "../../store/rollouts.ts";
import { readReport, UPDATE_SUBJECT, type UpdateOrder, type UpdateReport, writeOrder } from "../../sync/orders.ts";
import { JobQueue } from "../job-queue.ts";
import { DOWNLOADS_MAX, IDLE_TICK_MS, POLLS_PER_TICK, REPORTS_MAX, TICK_MS } from "./limits.ts";
import { type ImageMaker, payloadCache } from "./payloads.ts";
import {
  afterPoll,
  afterReport,
  isPaused,
  isRollingBack,
  needsPolling,
  nextPhase,
  pollDelayMs,
  rollbackReasonOf,
} from "./state-machine.ts";

/** Of several hubs, only the leader polls and advances. Each answers the reports that come to it. */
export class RolloutsPlugin implements Plugin {
  private readonly context: Context;
  private readonly payloadOf: ReturnType<typeof payloadCache>;
  /** The latest unanswered report of each sender. */
  private readonly reports = new Map<string, UpdateReport>();
  private readonly jobs: JobQueue;
  private readonly nextTick: Retry;

  constructor(context: Context, makeImage: ImageMaker) {
    this.context = context;
    this.payloadOf = payloadCache(context.packs, makeImage);
    this.jobs = new JobQueue(context.onNotice, "rollout");
    this.nextTick = new Retry(context.clock, TICK_MS);
  }

  start(): void {
    this.context.below.handlers.set(UPDATE_SUBJECT, ({ party, body }) => this.receive(party, readReport(body)));
    void this.jobs.add("hub", () => this.tick());
  }

  stop(): Promise<void> {
    this.nextTick.stop();
    return this.jobs.stop();
  }

  /** Only a target's log shows a system that ran out of gas, or that it left its release long after the trial. */
  readonly onFrame: OnFrame = ({ log, frame, world, events }, commit) => {
    if (
      frame.kind === "base" &&
      (frame.cause === "upgrade" || frame.cause === "gap" || (frame.cause === "start" && log.serial > 1))
    )
      commit.writes.push(stored.askAgain(log.device, frame.packDigest));
    const event = events.find(({ kind }) => kind === "out-of-gas");
    if (!event) return;
    const reason = `${event.rule ?? "its timers or messages"} ran out of gas at ${event.time}`;
    commit.writes.push(stored.markTrapped(log.device, world.kernel.program.digest, reason));
  };

  private async tick(): Promise<void> {
    let rollouts: stored.Rollout[] = [];
    try {
      if (this.context.cluster.isLeader) rollouts = await stored.openRollouts(this.context.store);
      for (const rollout of rollouts) await this.tickRollout(rollout);
    } finally {
      const isIdle = rollouts.every(({ phase }) => phase === "done");
      this.nextTick.schedule(() => this.jobs.add("hub", () => this.tick()), isIdle ? IDLE_TICK_MS : TICK_MS);
    }
  }

  private receive(name: string, report: UpdateReport | undefined): void {
    if (!report || this.reports.size >= REPORTS_MAX) return;
    // Reports that arrive together are answered with one commit.
    if (this.reports.size === 0) this.context.clock.soon(() => void this.jobs.add("hub", () => this.answerReports()));
    this.reports.set(name, report);
  }

  private send(name: string, order: UpdateOrder): void {
    this.context.below.send({ subject: UPDATE_SUBJECT, party: name, body: writeOrder(order) });
  }

  private commit(...writes: Write[]): Promise<void> {
    return this.context.committer.commit({ writes: writes.filter(({ rows }) => rows.length > 0) });
  }

  private changeOf(rollout: stored.Rollout, from: stored.RolloutTarget, to: stored.RolloutTarget): stored.TargetChange {
    const dueMs = Math.ceil(this.context.clock.utcMs() + pollDelayMs(rollout, to));
    return { from, to, dueMs: needsPolling(rollout, to) ? dueMs : null };
  }

  private async answerReports(): Promise<void> {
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
      const payload = (): ReturnType<typeof this.payloadOf> => this.payloadOf(rollout, report);
      const { target, order } = await afterReport(rollout, from, { report, nowMs: clock.utcMs(), frames, payload });
      if (target !== from) changes.push(this.changeOf(rollout, from, target));
      if (order) orders.push([name, order]);
    }
    await this.commit(stored.changeTargets(changes));
    for (const [name, order] of orders) this.send(name, order);
  }

  private async tickRollout(rollout: stored.Rollout): Promise<void> {
    if (rollout.phase === "done") return this.poll(rollout, DOWNLOADS_MAX);
    const counts = await stored.countTargets(this.context.store, rollout.id, rollout.reach);
    const busy = isRollingBack(rollout) ? 0 : counts.stages.loading + counts.stages.switching;
    if (!(await this.advance(rollout, counts))) await this.poll(rollout, DOWNLOADS_MAX - busy);
  }

  /** `room` is how many more targets may begin a download. */
  private async poll(rollout: stored.Rollout, room: number): Promise<void> {
    const { store, clock } = this.context;
    // While the hub has no broker, no target is taken for silent.
    if (!this.context.bus.isUp) return;
    const due = await stored.dueTargets(store, rollout, clock.utcMs(), POLLS_PER_TICK);
    const order: UpdateOrder = { type: isRollingBack(rollout) ? "revert" : "ask", number: rollout.terms.number };
    const begun = due.filter(({ stage }) => stage !== "waiting" && stage !== "unreached").length;
    const changes = due.slice(0, begun + Math.max(room, 0)).map((target) => {
      if (!needsPolling(rollout, target) || isPaused(rollout, target)) return this.changeOf(rollout, target, target);
      this.send(target.name, order);
      return this.changeOf(rollout, target, afterPoll(rollout, target));
    });
    await this.commit(stored.changeTargets(changes));
  }

  /** True if its phase or reach has changed. */
  private async advance(rollout: stored.Rollout, counts: stored.RolloutCounts): Promise<boolean> {
    const { store, clock, onNotice } = this.context;
    const { id, phase, reach, isHalted } = rollout;
    const subject = `roll-out ${id}`;
    const reason = isRollingBack(rollout) ? undefined : rollbackReasonOf(rollout, counts);
    if (reason) {
      const action = { action: "rollout-fail", who: "", subject: String(id), detail: reason };
      await recordAction(store, action, clock.utcMs(), stored.beginRollback(id, reason));
      onNotice({ kind: "failure", cause: "rollout-failed", subject, reason: `it is rolled back, since ${reason}` });
      return true;
    }
    const [next, nextReach] = nextPhase(rollout, counts);
    if (isHalted || (next === phase && nextReach === reach)) return false;
    await this.commit(stored.movePhase(rollout, next, nextReach));
    if (next !== phase) onNotice({ kind: "news", cause: `rollout-${next}`, subject, reason: `its phase is "${next}"` });
    return true;
  }
}
