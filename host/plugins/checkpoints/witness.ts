// The witness of a transparency log: a hub cosigns a gateway's checkpoint if it is consistent with the last one that it
// cosigned, and raises the alarm `history` if it is not.

import type { Signer } from "../../airlock/verifier.ts";
import { OrixError } from "../../base/errors.ts";
import { repeat } from "../../base/retry.ts";
import type { AdminAction } from "../../log/checkpoint/leaves.ts";
import { cosign } from "../../log/node/signing.ts";
import type { Context } from "../../runtime/context.ts";
import { readFact, saveFact } from "../../store/facts.ts";
import { actionLeaf, growTree, recordAction } from "../../store/leaves.ts";
import type { Store } from "../../store/store.ts";
import { ALL_WITNESS, deviceOf, topicOf } from "../../sync/topics.ts";
import { readRequest, type WitnessReply, type WitnessRequest, writeReply } from "../../sync/witnessing.ts";
import { JobQueue } from "../job-queue.ts";
import { sizeOf } from "./checkpoints.ts";
import { checkConsistency, type WitnessedTree } from "./consistency.ts";
import { CHECKPOINT_MS } from "./limits.ts";
import { clearIfWitnessed, countUnwitnessedPeriod, logsByGateway } from "./unwitnessed.ts";

const PREFIX = "audit/witness/";
const RULE = "history";

interface WitnessState {
  /** The last tree that was cosigned. */
  last?: WitnessedTree;
  /** The checkpoint that raised the alarm. Its reason is empty once an operator has accepted the new history. */
  refused?: { reason: string; size: number };
  /** The size of the tree that an operator has accepted. The log heads in that many leaves are not checked. */
  excused?: number;
}

async function readState(store: Store, gateway: string): Promise<WitnessState> {
  return (await readFact<WitnessState>(store, PREFIX + gateway)) ?? {};
}

/** Makes the witness start again from the gateway's present history, as after a restore, and records who asked. */
export async function acceptHistory(store: Store, gateway: string, who: string, utcMs: number): Promise<void> {
  const { refused } = await readState(store, gateway);
  if (!refused) throw new OrixError(`This hub has refused no history of "${gateway}". Check the name.`);
  const state: WitnessState = { refused: { ...refused, reason: "" }, excused: refused.size };
  const action = { action: "accept-history", who, subject: gateway, detail: refused.reason };
  await recordAction(store, action, utcMs, [saveFact(PREFIX + gateway, state)]);
}

export class Witness {
  private readonly context: Context;
  private readonly signer: () => Signer;
  private readonly jobs: JobQueue;
  /** The gateways that have a request in the queue. Their further requests are dropped, so a flood takes no memory. */
  private readonly queued = new Set<string>();
  private readonly stopPeriods: () => void;

  constructor(context: Context, signer: () => Signer) {
    const { bus, cluster, clock, onNotice } = context;
    this.context = context;
    this.signer = signer;
    this.jobs = new JobQueue(onNotice, "witness");
    cluster
      .narrow(bus)
      .subscribe(ALL_WITNESS, (topic, payload) => this.receive(deviceOf(topic, "witness") ?? "", payload));
    cluster.onChange(() => this.jobs.idle());
    this.stopPeriods = repeat(clock, CHECKPOINT_MS, () => void this.jobs.add("hub", () => this.endPeriod()));
  }

  stop(): Promise<void> {
    this.stopPeriods();
    return this.jobs.stop();
  }

  private async endPeriod(): Promise<void> {
    const { store, cluster, keys } = this.context;
    for (const [gateway, logs] of await logsByGateway(store)) {
      void this.jobs.add(gateway, async () => {
        if (!cluster.owns(gateway)) return;
        const { last, refused } = await readState(store, gateway);
        // A revoked gateway cannot submit checkpoints, and a refused one has an alarm already.
        const expected = keys.has(gateway) && !refused?.reason ? logs : [];
        await countUnwitnessedPeriod(this.context, gateway, expected, last);
      });
    }
  }

  private receive(gateway: string, payload: Uint8Array): void {
    const { keys, bus, onNotice } = this.context;
    const key = keys.get(gateway);
    if (!key || this.queued.has(gateway)) return;
    try {
      // It is authenticated first, so that a forged request cannot take the gateway's place in the queue.
      const request = readRequest(payload, key);
      this.queued.add(gateway);
      void this.jobs.add(gateway, async () => {
        const reply = await this.review(gateway, request).finally(() => this.queued.delete(gateway));
        bus.publish(topicOf(gateway, "cosign"), writeReply(reply, key, payload));
      });
    } catch (error) {
      onNotice({ kind: "refusal", cause: "witness", subject: gateway, reason: (error as Error).message });
    }
  }

  private async save(
    gateway: string,
    state: WitnessState,
    actions: Omit<AdminAction, "who" | "subject">[],
  ): Promise<void> {
    const { store, clock } = this.context;
    const leaves = actions.map((action) => actionLeaf({ ...action, who: "", subject: gateway }, clock.utcMs()));
    await growTree(store, async () => ({ leaves, writes: [saveFact(PREFIX + gateway, state)] }));
  }

  /** Keeps the first refused checkpoint as evidence: the gateway signed it, and it contradicts an earlier one. */
  private async refuse(gateway: string, state: WitnessState, { note }: WitnessRequest, reason: string): Promise<void> {
    this.context.alarms.raise({ rule: RULE, log: gateway, message: reason });
    const evidence = state.refused?.reason ? [] : [{ action: "refuse-history", detail: `${reason}\n\n${note}` }];
    await this.save(gateway, { ...state, refused: { reason, size: sizeOf(note) } }, evidence);
    this.context.onNotice({ kind: "fork", cause: RULE, subject: gateway, reason });
  }

  private async review(gateway: string, request: WitnessRequest): Promise<WitnessReply> {
    const { store, clock } = this.context;
    const state = await readState(store, gateway);
    const { last, refused, excused = 0 } = state;
    const size = last?.size ?? 0;
    // A stale or replayed request only gets the present size, and raises no alarm.
    if (request.oldSize !== size) return { verdict: "size", size, text: "" };
    let next: WitnessedTree | undefined;
    try {
      next = await checkConsistency(store, gateway, last, request, excused);
    } catch (error) {
      if (!(error instanceof OrixError)) throw error;
      await this.refuse(gateway, state, request, error.message);
      return { verdict: "refused", size, text: error.message };
    }
    if (!next) return { verdict: "later", size, text: "" };
    // A gateway that lied cannot clear the alarm by going back to the truth: only an operator can.
    const isCleared = refused?.reason === "";
    if (isCleared) this.context.alarms.clear({ rule: RULE, log: gateway });
    const newKey = next.key === last?.key ? [] : [{ action: "witness-key", detail: next.key }];
    await this.save(gateway, { last: next, excused, refused: isCleared ? undefined : refused }, newKey);
    await clearIfWitnessed(this.context, gateway, next);
    return { verdict: "cosigned", size: next.size, text: cosign(request.note, this.signer(), clock.utcMs()) };
  }
}
