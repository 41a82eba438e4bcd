// One configured adviser: its queue, its budget and its switch. Nothing here is awaited on the way of a reading.
// A question is on disk before it is taken up, and a call's greatest cost is on disk before the call is made.

import { OrixError, UsageError } from "../../base/errors.ts";
import type { Context } from "../../runtime/context.ts";
import { checkAnswer, type Refusal } from "../../world/advice.ts";
import { type Account, charged, saveSpent, saveSwitch, spentAt, statusOf } from "./account.ts";
import type { AdviserStatus } from "./answers.ts";
import { call } from "./call.ts";
import type { AdviserConfig } from "./config.ts";
import { type Exchange, exchangeOf } from "./exchange.ts";
import { REFUSAL_PAUSE_MS } from "./limits.ts";
import { type Asked, logOutcome, type Outcome, worldMsOf } from "./reply.ts";

const FREE = { calls: 0, tokens: 0 };
const REASONS = {
  off: "It is switched off.",
  budget: "Its budget would be passed.",
  late: "It did not answer in time.",
};

export class Adviser {
  private readonly name: string;
  private readonly config: AdviserConfig;
  private readonly account: Account;
  private readonly context: Context;
  private readonly queue = new Set<Asked>();
  private readonly calls = new Set<AbortController>();
  private readonly pauses = new Set<() => void>();
  private workers = 0;
  private isStopped = false;

  constructor(name: string, config: AdviserConfig, account: Account, context: Context) {
    this.name = name;
    this.config = config;
    this.account = account;
    this.context = context;
  }

  take(asked: Asked): void {
    this.queue.add(asked);
    if (this.workers < this.config.parallel) void this.work();
  }

  private async work(): Promise<void> {
    const { clock, onNotice } = this.context;
    this.workers++;
    for (const asked of this.queue) {
      this.queue.delete(asked);
      // A long queue of refusals must leave time for ingest.
      await new Promise<void>((resolve) => clock.soon(resolve));
      if (this.isStopped) break;
      await this.handle(asked).catch((error) => {
        if (error instanceof OrixError) this.refuse(asked, "failed", error.message);
        else onNotice({ kind: "failure", cause: "adviser", subject: this.name, reason: `${error}` });
      });
    }
    this.workers--;
  }

  private leftMs({ liveWorld, question }: Asked): number {
    return question.deadlineMs - worldMsOf(liveWorld, this.context.clock);
  }

  private async handle(asked: Asked): Promise<void> {
    const { account, config } = this;
    const { schema } = asked;
    if (account.isOff) return this.refuse(asked, "off", REASONS.off);
    if (this.leftMs(asked) <= 0) return this.refuse(asked, "late", 'Its turn did not come in time. Raise "parallel".');
    const exchange = exchangeOf(
      config,
      schema.advisers[schema.asks[asked.question.ask].adviser],
      asked.question.values,
    );
    account.spent = spentAt(account.spent, config.budget, this.context.clock.utcMs());
    const spent = charged(account.spent, config.budget, exchange.tokensMax);
    if (!spent) return this.refuse(asked, "budget", REASONS.budget);
    account.spent = spent;
    await new Promise<void>((resolve) => this.save(resolve));
    if (this.isStopped) return;
    const outcome = await this.consult(asked, exchange);
    if (this.isStopped) return;
    if (outcome.cost.tokens !== exchange.tokensMax && account.spent.sinceMs === spent.sinceMs) {
      account.spent = { ...account.spent, tokens: account.spent.tokens - exchange.tokensMax + outcome.cost.tokens };
      this.save(() => {});
    }
    this.finish(asked, outcome);
  }

  private save(onDurable: () => void): void {
    const { committer, name } = this.context;
    const writes = [saveSpent(name, this.name, this.account.spent)];
    committer.add({ writes, after: [onDurable] });
  }

  private async consult(asked: Asked, exchange: Exchange): Promise<Outcome> {
    const { clock } = this.context;
    const { schema } = asked;
    const controller = new AbortController();
    const { signal } = controller;
    const cancel = clock.after(Math.max(0, this.leftMs(asked)), () => controller.abort("late"));
    if (this.account.isOff) controller.abort("off");
    this.calls.add(controller);
    const startMs = clock.steadyMs();
    // A call whose reply does not say is taken to have cost the most.
    const cost = { calls: 1, tokens: exchange.tokensMax };
    const tookMs = (): number => Math.round(clock.steadyMs() - startMs);
    try {
      const reply = await call(exchange, signal);
      cost.tokens = exchange.tokensOf(reply) ?? cost.tokens;
      const words = checkAnswer(schema, schema.asks[asked.question.ask].adviser, exchange.fieldsOf(reply));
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

  private refuse(asked: Asked, reply: Refusal, reason: string): void {
    const pauseMs = Math.max(0, Math.min(REFUSAL_PAUSE_MS, this.leftMs(asked) / 2));
    const cancel = this.context.clock.after(pauseMs, () => {
      this.pauses.delete(cancel);
      this.finish(asked, { reply, reason, cost: FREE, tookMs: 0 });
    });
    this.pauses.add(cancel);
  }

  private finish(asked: Asked, outcome: Outcome): void {
    const { committer, clock, onNotice } = this.context;
    if (asked.liveWorld.world.trap) return;
    const { reply, reason } = logOutcome(asked, outcome, clock);
    committer.add({});
    if (typeof reply === "string")
      onNotice({ kind: "refusal", cause: `adviser-${reply}`, subject: this.name, reason: reason! });
  }

  /** Off takes effect before it is recorded, and on after, so that a failing store leaves it off. */
  async switch(isOff: boolean, who: string): Promise<void> {
    const { store, name } = this.context;
    this.account.isOff ||= isOff;
    if (isOff) for (const controller of this.calls) controller.abort("off");
    await saveSwitch(store, name, this.name, isOff, who);
    this.account.isOff = isOff;
  }

  get status(): AdviserStatus {
    return statusOf(this.name, this.account, this.config.budget, this.context.clock.utcMs());
  }

  /** Open questions lapse by themselves, in the next run if not in this one. */
  stop(): void {
    this.isStopped = true;
    for (const controller of this.calls) controller.abort("off");
    for (const cancel of this.pauses) cancel();
  }
}
