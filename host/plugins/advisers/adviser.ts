// A worker pool for one configured adviser, with its budget and its off switch. Readings never wait for it. A question
// is on disk before it is queued, and a call's greatest cost is reserved on disk before the call is made.

import { OrixError, UsageError } from "../../base/errors.ts";
import type { PluginContext } from "../../runtime/plugin.ts";
import { checkAnswer, type Refusal } from "../../world/advice.ts";
import type { AdviserStatus } from "./answers.ts";
import { type AdviserState, charged, saveSpent, saveSwitch, spentAt, statusOf } from "./budget.ts";
import type { AdviserConfig } from "./config.ts";
import { REFUSAL_PAUSE_MS } from "./limits.ts";
import { type AdviceOutcome, logOutcome, type PendingQuestion } from "./outcome.ts";
import { type AdviserRequest, requestOf, send } from "./request.ts";

const FREE = { calls: 0, tokens: 0 };
const REASONS = {
  off: "It is switched off.",
  budget: "Its budget would be passed.",
  late: "It did not answer in time.",
};

export class Adviser {
  private readonly name: string;
  private readonly config: AdviserConfig;
  private readonly state: AdviserState;
  private readonly context: PluginContext;
  private readonly queue = new Set<PendingQuestion>();
  private readonly calls = new Set<AbortController>();
  private readonly pauses = new Set<() => void>();
  private workers = 0;
  private isStopped = false;

  constructor(name: string, config: AdviserConfig, state: AdviserState, context: PluginContext) {
    this.name = name;
    this.config = config;
    this.state = state;
    this.context = context;
  }

  enqueue(pending: PendingQuestion): void {
    this.queue.add(pending);
    if (this.workers < this.config.parallel) void this.work();
  }

  private async work(): Promise<void> {
    const { clock, onNotice } = this.context;
    this.workers++;
    for (const pending of this.queue) {
      this.queue.delete(pending);
      // A long queue of refusals must leave time for ingest.
      await new Promise<void>((resolve) => clock.soon(resolve));
      if (this.isStopped) break;
      await this.handle(pending).catch((error) => {
        if (error instanceof OrixError) this.refuse(pending, "failed", error.message);
        else onNotice({ kind: "failure", cause: "adviser", subject: this.name, reason: `${error}` });
      });
    }
    this.workers--;
  }

  private leftMs({ liveWorld, question }: PendingQuestion): number {
    return question.deadlineMs - Math.max(liveWorld.worldMs, liveWorld.world.nowMs);
  }

  private async handle(pending: PendingQuestion): Promise<void> {
    const { state, config } = this;
    const { schema } = pending;
    if (state.isOff) return this.refuse(pending, "off", REASONS.off);
    if (this.leftMs(pending) <= 0)
      return this.refuse(pending, "late", 'Its turn did not come in time. Raise "parallel".');
    const declared = schema.advisers[schema.asks[pending.question.ask].adviser];
    const request = requestOf(config, declared, pending.question.values);
    state.spent = spentAt(state.spent, config.budget, this.context.clock.utcMs());
    const spent = charged(state.spent, config.budget, request.tokensMax);
    if (!spent) return this.refuse(pending, "budget", REASONS.budget);
    state.spent = spent;
    await new Promise<void>((resolve) => this.save(resolve));
    if (this.isStopped) return;
    const outcome = await this.call(pending, request);
    if (this.isStopped) return;
    if (outcome.cost.tokens !== request.tokensMax && state.spent.sinceMs === spent.sinceMs) {
      state.spent = { ...state.spent, tokens: state.spent.tokens - request.tokensMax + outcome.cost.tokens };
      this.save(() => {});
    }
    this.finish(pending, outcome);
  }

  private save(onDurable: () => void): void {
    const { committer, name } = this.context;
    const writes = [saveSpent(name, this.name, this.state.spent)];
    committer.add({ writes, after: [onDurable] });
  }

  private async call(pending: PendingQuestion, request: AdviserRequest): Promise<AdviceOutcome> {
    const { clock } = this.context;
    const { schema } = pending;
    const controller = new AbortController();
    const { signal } = controller;
    const cancel = clock.after(Math.max(0, this.leftMs(pending)), () => controller.abort("late"));
    if (this.state.isOff) controller.abort("off");
    this.calls.add(controller);
    const startMs = clock.steadyMs();
    // If the reply does not give its cost, the whole reservation is charged.
    const cost = { calls: 1, tokens: request.tokensMax };
    const tookMs = (): number => Math.round(clock.steadyMs() - startMs);
    try {
      const reply = await send(request, signal);
      cost.tokens = request.tokensOf(reply) ?? cost.tokens;
      const words = checkAnswer(schema, schema.asks[pending.question.ask].adviser, request.fieldsOf(reply));
      return { reply: words, cost, tookMs: tookMs() };
    } catch (error) {
      const cause = signal.reason as "late" | "off" | undefined;
      const reply = cause ?? (error instanceof UsageError ? "unfit" : "failed");
      return { reply, reason: cause ? REASONS[cause] : (error as Error).message, cost, tookMs: tookMs() };
    } finally {
      cancel();
      this.calls.delete(controller);
    }
  }

  private refuse(pending: PendingQuestion, reply: Refusal, reason: string): void {
    const pauseMs = Math.max(0, Math.min(REFUSAL_PAUSE_MS, this.leftMs(pending) / 2));
    const cancel = this.context.clock.after(pauseMs, () => {
      this.pauses.delete(cancel);
      this.finish(pending, { reply, reason, cost: FREE, tookMs: 0 });
    });
    this.pauses.add(cancel);
  }

  private finish(pending: PendingQuestion, outcome: AdviceOutcome): void {
    const { gateway, committer, clock, onNotice } = this.context;
    gateway.run(pending.liveWorld, () => {
      const { reply, reason } = logOutcome(pending, outcome, clock);
      committer.add({});
      if (typeof reply === "string")
        onNotice({ kind: "refusal", cause: `adviser-${reply}`, subject: this.name, reason: reason! });
    });
  }

  /** Switching off takes effect before it is stored, and switching on after, so a failing store leaves it off. */
  async switch(isOff: boolean, who: string): Promise<void> {
    const { store, name } = this.context;
    this.state.isOff ||= isOff;
    if (isOff) for (const controller of this.calls) controller.abort("off");
    await saveSwitch(store, name, this.name, isOff, who);
    this.state.isOff = isOff;
  }

  get status(): AdviserStatus {
    return statusOf(this.name, this.state, this.config.budget, this.context.clock.utcMs());
  }

  /** Open questions lapse by themselves, in the next run if not in this one. */
  stop(): void {
    this.isStopped = true;
    for (const controller of this.calls) controller.abort("off");
    for (const cancel of this.pauses) cancel();
  }
}
