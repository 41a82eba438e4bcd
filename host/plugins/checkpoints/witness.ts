// The hub as its gateways' witness. It cosigns a checkpoint that extends the last, and raises an alarm at any other.

import type { Signer } from "../../airlock/verifier.ts";
import { OrixError } from "../../base/errors.ts";
import { repeat } from "../../base/retry.ts";
import type { AdminAction } from "../../log/checkpoint/leaves.ts";
import { cosign } from "../../log/node/signing.ts";
import type { Context } from "../../runtime/context.ts";
import { CHECKPOINT_MS } from "../../runtime/limits.ts";
import { siteEvent } from "../../runtime/outbox/items.ts";
import { readFact, saveFact } from "../../store/facts.ts";
import { actionLeaf, growTree, recordAction } from "../../store/leaves.ts";
import type { Store } from "../../store/store.ts";
import { ALL_WITNESS, deviceOf, topicOf } from "../../sync/topics.ts";
import { readRequest, type WitnessReply, type WitnessRequest, writeReply } from "../../sync/witnessing.ts";
import { sizeOf } from "./checkpoints.ts";
import { checkGrowth, type Witnessed } from "./consistency.ts";
import { countPeriod, logsByGateway, settleDebt } from "./unwitnessed.ts";

const PREFIX = "audit/witness/";
const RULE = "history";

interface Standing {
  last?: Witnessed;
  /** The alarm is up, for this checkpoint. */
  refused?: { reason: string; size: number };
  /** The leaves up to a checkpoint that was refused, and that an operator has since accepted. */
  excused?: number;
}

/** After a restore, say: the witness starts again from the gateway's history as it now is. That is recorded. */
export async function acceptHistory(store: Store, gateway: string, who: string, utcMs: number): Promise<void> {
  const { refused } = (await readFact<Standing>(store, PREFIX + gateway)) ?? {};
  if (!refused) throw new OrixError(`This hub has refused no history of "${gateway}". Check the name.`);
  const standing: Standing = { refused: { ...refused, reason: "" }, excused: refused.size };
  const action = { action: "accept-history", who, subject: gateway, detail: refused.reason };
  await recordAction(store, action, utcMs, [saveFact(PREFIX + gateway, standing)]);
}

export class Witness {
  private readonly context: Context;
  /** By gateway, so that each has one request in hand, and a flood takes no memory. */
  private readonly working = new Map<string, Promise<void>>();
  private isStopped = false;
  private readonly signer: () => Signer;
  private readonly stopPeriods: () => void;

  constructor(context: Context, signer: () => Signer) {
    const { bus, peers, clock, onNotice } = context;
    this.context = context;
    this.signer = signer;
    peers
      .narrow(bus)
      .subscribe(ALL_WITNESS, (topic, payload) => this.receive(deviceOf(topic, "witness") ?? "", payload));
    peers.onChange(() => Promise.all(this.working.values()));
    const onError = ({ message }: Error): void =>
      onNotice({ kind: "failure", cause: "witness", subject: "hub", reason: message });
    this.stopPeriods = repeat(clock, CHECKPOINT_MS, () => void this.endPeriod().catch(onError));
  }

  async stop(): Promise<void> {
    this.isStopped = true;
    this.stopPeriods();
    await Promise.all(this.working.values());
  }

  private async endPeriod(): Promise<void> {
    const { store, clock, peers, keys } = this.context;
    for (const [gateway, logs] of await logsByGateway(store)) {
      while (this.working.has(gateway)) await this.working.get(gateway);
      if (this.isStopped || !peers.owns(gateway)) continue;
      const work = (async (): Promise<void> => {
        const { last, refused } = (await readFact<Standing>(store, PREFIX + gateway)) ?? {};
        // One that is revoked owes nothing, and one that is refused has an alarm already.
        const owed = keys.has(gateway) && !refused?.reason ? logs : [];
        await this.context.committer.commit(await countPeriod(store, gateway, owed, last, clock.utcMs()));
      })().finally(() => this.working.delete(gateway));
      this.working.set(
        gateway,
        work.catch(() => {}),
      );
      await work;
    }
  }

  private receive(gateway: string, payload: Uint8Array): void {
    const { keys, bus, onNotice } = this.context;
    const key = keys.get(gateway);
    if (!key || this.isStopped || this.working.has(gateway)) return;
    const work = (async (): Promise<WitnessReply> => this.judge(gateway, readRequest(payload, key)))()
      .finally(() => this.working.delete(gateway))
      .then((reply) => void bus.publish(topicOf(gateway, "cosign"), writeReply(reply, key, payload)))
      .catch((error) => {
        const kind = error instanceof OrixError ? "refusal" : "failure";
        onNotice({ kind, cause: "witness", subject: gateway, reason: error.message });
      });
    this.working.set(gateway, work);
  }

  private async save(
    gateway: string,
    standing: Standing,
    actions: Omit<AdminAction, "who" | "subject">[],
  ): Promise<void> {
    const { store, clock } = this.context;
    const leaves = actions.map((action) => actionLeaf({ ...action, who: "", subject: gateway }, clock.utcMs()));
    await growTree(store, async () => ({ leaves, writes: [saveFact(PREFIX + gateway, standing)] }));
  }

  private alarm(gateway: string, kind: "raised" | "cleared", message: string): void {
    const { committer, clock } = this.context;
    committer.add({ items: [siteEvent(gateway, RULE, kind, message, clock.utcMs())] });
  }

  /** The note is the evidence: the gateway signed it, and it contradicts one that it signed before. */
  private async refuse(gateway: string, standing: Standing, { note }: WitnessRequest, reason: string): Promise<void> {
    const isNews = !standing.refused?.reason;
    if (isNews) this.alarm(gateway, "raised", reason);
    const evidence = isNews ? [{ action: "refuse-history", detail: `${reason}\n\n${note}` }] : [];
    await this.save(gateway, { ...standing, refused: { reason, size: sizeOf(note) } }, evidence);
    this.context.onNotice({ kind: "fork", cause: RULE, subject: gateway, reason });
  }

  private async judge(gateway: string, request: WitnessRequest): Promise<WitnessReply> {
    const { store, clock } = this.context;
    const standing = (await readFact<Standing>(store, PREFIX + gateway)) ?? {};
    const { last, refused, excused = 0 } = standing;
    const size = last?.size ?? 0;
    // So a request that is played again accuses nobody.
    if (request.oldSize !== size) return { verdict: "size", size, text: "" };
    let next: Witnessed | undefined;
    try {
      next = await checkGrowth(store, gateway, last, request, excused);
    } catch (error) {
      if (!(error instanceof OrixError)) throw error;
      await this.refuse(gateway, standing, request, error.message);
      return { verdict: "refused", size, text: error.message };
    }
    if (!next) return { verdict: "later", size, text: "" };
    // A gateway that lied cannot clear the alarm by going back to the truth: only an operator can.
    const isCleared = refused?.reason === "";
    if (isCleared) this.alarm(gateway, "cleared", "its history has been accepted");
    const newKey = next.key === last?.key ? [] : [{ action: "witness-key", detail: next.key }];
    await this.save(gateway, { last: next, excused, refused: isCleared ? undefined : refused }, newKey);
    await this.context.committer.commit(await settleDebt(store, gateway, next, clock.utcMs()));
    return { verdict: "cosigned", size: next.size, text: cosign(request.note, this.signer(), clock.utcMs()) };
  }
}
