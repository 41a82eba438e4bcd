// The site as a Sparkplug B edge node. While it is not online, its readings wait in the outbox.

import { Retry } from "../../../base/retry.ts";
import type { Item } from "../../../runtime/outbox/items.ts";
import { readFact, saveFact } from "../../../store/facts.ts";
import type { Bridge, BridgeContext } from "../bridge.ts";
import { DELIVERY_ITEMS, RECONNECT_MS_FIRST, RECONNECT_MS_MAX } from "../limits.ts";
import type { SparkplugPlan } from "./config.ts";
import { SparkplugSession } from "./session.ts";

/** The last bdSeq, the number that pairs a birth with its death, that a CONNECT may have carried. */
const BD_SEQ_FACT = "sparkplug/bdSeq";

export function open(plan: SparkplugPlan, context: BridgeContext): Bridge {
  const health = context.addHealth(`${plan.group}/${plan.node}`);
  health.problem = "it has not connected yet";
  let session: SparkplugSession | undefined;
  let bdSeq = -1;
  let isStopped = false;
  const retry = new Retry(context.clock, RECONNECT_MS_FIRST, RECONNECT_MS_MAX);
  let wake: (() => void) | undefined;

  async function connect(): Promise<void> {
    const isUsed = session?.hasSentConnect ?? true;
    if (isUsed) bdSeq = (bdSeq + 1) & 255;
    // This waits while the store fails, so the node stays offline meanwhile.
    await context.committer.write(...(isUsed ? [saveFact(BD_SEQ_FACT, bdSeq)] : []));
    if (isStopped) return;
    session = new SparkplugSession({ plan, context, health }, bdSeq, () => wake?.());
    await session.closed;
    if (session.onlineNode) retry.reset();
    retry.schedule(connect);
  }

  /** It waits for the node to be online and does not fail, so history follows NBIRTH at once, with no backoff. */
  async function deliver(items: Item[]): Promise<void> {
    while (!isStopped) {
      const onlineNode = session?.onlineNode;
      if (!onlineNode || onlineNode.hasEnded) {
        await new Promise<void>((resolve) => {
          wake = resolve;
        });
        continue;
      }
      try {
        return await onlineNode.deliver(items);
      } catch (error) {
        if (!onlineNode.hasEnded) throw error;
      }
    }
    throw new Error("the server is stopping");
  }

  return {
    consumer: { wants: ["readings", "event"], batch: DELIVERY_ITEMS, deliver },
    // A host must not take values that have stopped for good ones.
    onFailSafe: () => void session?.disconnect("the store fails"),
    async start(): Promise<void> {
      bdSeq = (await readFact<number>(context.store, BD_SEQ_FACT)) ?? -1;
      void connect();
    },
    async stop(): Promise<void> {
      isStopped = true;
      retry.stop();
      await session?.disconnect("the server is stopping");
    },
  };
}
