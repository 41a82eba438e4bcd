// A site whose store fails can commit no alarm, and silence looks like all being well. So this one alarm goes to the
// broker and the webhooks ahead of its commit, and is cleared once the store works again.

import { Retry, repeat } from "../../base/retry.ts";
import { saveFact } from "../../store/facts.ts";
import type { Context } from "../context.ts";
import { RETRY_MS_FIRST, RETRY_MS_MAX } from "../limits.ts";
import { type Consumer, isOrdered } from "../outbox/consumer.ts";
import type { EventItem } from "../outbox/items.ts";
import type { Outbox } from "../outbox/outbox.ts";
import type { Plugin } from "../plugin.ts";

export const STORE_FAILING = { rule: "store_failing" };

export class StoreFailureAlarm implements Plugin {
  private readonly context: Context;
  private readonly outbox: Outbox;
  private readonly retries: Retry[] = [];
  private stopProbing: (() => void) | undefined;

  constructor(context: Context, outbox: Outbox) {
    this.context = context;
    this.outbox = outbox;
  }

  start(): void {
    const { alarms, clock, committer, cluster, worlds } = this.context;
    // The last run may have ended between the commit of the alarm and that of its clearing.
    alarms.clear(STORE_FAILING);
    if (worlds.length) return;
    // A hub's commits have one try each. Only a group is tried until `onFailSafe`, so this gives it one to try.
    this.stopProbing = repeat(clock, RETRY_MS_MAX, () => {
      if (cluster.failure ?? committer.failure) return committer.write(saveFact("store-probe", clock.utcMs()));
    });
  }

  onFailSafe(): void {
    const { alarms, committer } = this.context;
    const message = `No reading is taken and no alarm is raised, as the store fails: ${committer.failure}`;
    alarms.raise({ ...STORE_FAILING, message });
    const event = alarms.on.find(({ rule }) => rule === STORE_FAILING.rule)!;
    for (const consumer of this.outbox.consumers)
      if (consumer.wants.includes("event") && !isOrdered(consumer)) this.send(consumer, event);
    committer.afterCommit(() => {
      this.stopSending();
      alarms.clear(STORE_FAILING);
    });
  }

  stop(): void {
    this.stopProbing?.();
    this.stopSending();
  }

  private stopSending(): void {
    for (const retry of this.retries.splice(0)) retry.stop();
  }

  private send(consumer: Consumer, event: EventItem): void {
    const retry = new Retry(this.context.clock, RETRY_MS_FIRST, RETRY_MS_MAX);
    const attempt = async (): Promise<unknown> =>
      (await this.outbox.deliverAhead(consumer, event)) || retry.schedule(attempt);
    this.retries.push(retry);
    void attempt();
  }
}
