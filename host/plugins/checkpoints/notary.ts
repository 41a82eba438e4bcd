// Keeps a running site's tree: it adds the heads each period, has them cosigned upstream, and witnesses the gateways.

import { Retry } from "../../base/retry.ts";
import { SerialQueue } from "../../base/serial-queue.ts";
import type { Context } from "../../runtime/context.ts";
import { CHECKPOINT_MS, RETRY_MS_FIRST } from "../../runtime/limits.ts";
import type { Plugin } from "../../runtime/plugin.ts";
import { recordEnrolments, type SiteSigner, updateTree } from "./checkpoints.ts";
import { Cosigning } from "./cosigning.ts";
import { Witness } from "./witness.ts";

export interface NotaryOptions {
  signer(): SiteSigner;
  /** When each enrolment's key was made, by its name. */
  enrolled(): ReadonlyMap<string, string>;
}

export class Notary implements Plugin {
  private readonly context: Context;
  private readonly options: NotaryOptions;
  private witness: Witness | undefined;
  private cosigning: Cosigning | undefined;
  private readonly queue = new SerialQueue();
  private readonly next: Retry;
  private readonly retry: Retry;
  private isStopped = false;

  constructor(context: Context, options: NotaryOptions) {
    this.context = context;
    this.next = new Retry(context.clock, CHECKPOINT_MS);
    this.retry = new Retry(context.clock, RETRY_MS_FIRST, CHECKPOINT_MS);
    this.options = options;
  }

  start(): Promise<void> {
    const { context } = this;
    const { signer } = this.options;
    this.witness = new Witness(context, signer);
    this.cosigning = context.upstream && new Cosigning(context, signer, () => void this.cosign());
    return this.update();
  }

  private enqueue(job: () => Promise<boolean>): Promise<boolean> {
    return this.queue
      .run(() => !this.isStopped && job())
      .catch((error) => {
        this.context.onNotice({ kind: "failure", cause: "checkpoint", subject: "tree", reason: `${error}` });
        return false;
      });
  }

  /** Adds to the tree all that is on disk, if this hub leads. It then comes again by itself. */
  async update(): Promise<void> {
    const { store, clock } = this.context;
    await this.enqueue(async () => {
      this.next.schedule(() => this.update());
      if (!this.context.peers.isLeader) return true;
      await updateTree(store, this.options.signer(), clock.utcMs());
      await recordEnrolments(store, this.options.enrolled(), clock.utcMs());
      return true;
    });
    void this.cosign();
  }

  /** False if the upstream hub has yet to answer for the whole tree, in which case it is asked until it does. */
  cosign(isRetry = false): Promise<boolean> {
    return this.enqueue(async () => {
      if (!isRetry) this.retry.reset();
      if (!this.cosigning || (await this.cosigning.ask())) return true;
      this.retry.schedule(() => this.cosign(true));
      return false;
    });
  }

  async stop(): Promise<void> {
    this.isStopped = true;
    this.cosigning?.stop();
    await Promise.all([this.queue.idle(), this.witness?.stop()]);
    this.next.stop();
    this.retry.stop();
  }
}
