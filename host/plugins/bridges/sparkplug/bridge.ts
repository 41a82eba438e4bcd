// The site as a Sparkplug B edge node. While it is not online, its readings wait in the feed.

import { Retry } from "../../../base/retry.ts";
import type { Item } from "../../../runtime/outbox/items.ts";
import { readFact, saveFact } from "../../../store/facts.ts";
import type { Bridge, Host } from "../bridge.ts";
import { DELIVERY_ITEMS, REDIAL_MS_FIRST, REDIAL_MS_MAX } from "../limits.ts";
import type { Plan } from "./config.ts";
import { Session } from "./session.ts";

/** The last that a CONNECT may have carried. */
const BD_SEQ_FACT = "sparkplug/bdSeq";

export function open(plan: Plan, host: Host): Bridge {
  const meter = host.meter(`${plan.group}/${plan.node}`);
  meter.problem = "it has not connected yet";
  let session: Session | undefined;
  let bdSeq = -1;
  let isStopped = false;
  const retry = new Retry(host.clock, REDIAL_MS_FIRST, REDIAL_MS_MAX);
  let wake: (() => void) | undefined;

  async function dial(): Promise<void> {
    const isUsed = session?.hasDialled ?? true;
    if (isUsed) bdSeq = (bdSeq + 1) & 255;
    // This also keeps the node away while the store fails.
    await host.committer.write(...(isUsed ? [saveFact(BD_SEQ_FACT, bdSeq)] : []));
    if (isStopped) return;
    session = new Session({ plan, host, meter, bdSeq, onBirth: () => wake?.() });
    await session.closed;
    if (session.life) retry.reset();
    retry.schedule(dial);
  }

  /** It waits for a birth, and does not fail, so that history follows at once and not after the feed's back-off. */
  async function deliver(items: Item[]): Promise<void> {
    while (!isStopped) {
      const life = session?.life;
      if (!life || life.isOver) {
        await new Promise<void>((resolve) => {
          wake = resolve;
        });
        continue;
      }
      try {
        return await life.deliver(items);
      } catch (error) {
        if (!life.isOver) throw error;
      }
    }
    throw new Error("the server is stopping");
  }

  return {
    consumer: { wants: ["readings", "event"], batch: DELIVERY_ITEMS, deliver },
    // A host must not take values that have stopped for good ones.
    onFailSafe: () => void session?.leave("the store fails"),
    async start(): Promise<void> {
      bdSeq = (await readFact<number>(host.store, BD_SEQ_FACT)) ?? -1;
      void dial();
    },
    async stop(): Promise<void> {
      isStopped = true;
      retry.stop();
      await session?.leave("the server is stopping");
    },
  };
}
