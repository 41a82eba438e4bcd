// Keeps a running site's tree: it adds the heads each period, has them cosigned upstream, and witnesses the gateways.

import { CHECKPOINT_MS, RETRY_MS_FIRST } from "../../runtime/limits.ts";
import type { Site } from "../../runtime/site.ts";
import { recordEnrolments, type SiteSigner, updateTree } from "./checkpoints.ts";
import { Cosigning } from "./cosigning.ts";
import { Witness } from "./witness.ts";

export interface NotaryOptions {
  signer(): SiteSigner;
  /** When each enrolment's key was made, by its name. */
  enrolled(): ReadonlyMap<string, string>;
}

export class Notary {
  private readonly site: Site;
  private readonly options: NotaryOptions;
  private witness: Witness | undefined;
  private cosigning: Cosigning | undefined;
  private turn: Promise<unknown> = Promise.resolve();
  private cancelNext = (): void => {};
  private cancelRetry = (): void => {};
  private isStopped = false;

  constructor(site: Site, options: NotaryOptions) {
    this.site = site;
    this.options = options;
  }

  /** Once the site has. */
  start(): Promise<void> {
    const { site, options } = this;
    const { store, clock, bus, keys, upstream, onNotice } = site.options;
    const parts = { store, clock, onNotice, signer: options.signer };
    this.witness = new Witness({
      ...parts,
      link: bus,
      peers: site.peers,
      keys,
      keep: (commit) => site.gateway.keep(commit),
      commit: (commit) => site.committer.commit(commit),
    });
    this.cosigning = upstream && new Cosigning({ ...upstream, ...parts }, () => void this.cosign());
    return this.update();
  }

  private inTurn(job: () => Promise<boolean>): Promise<boolean> {
    const done = this.turn
      .then(() => !this.isStopped && job())
      .catch((error) => {
        this.site.options.onNotice({ kind: "failure", cause: "checkpoint", subject: "tree", reason: `${error}` });
        return false;
      });
    this.turn = done;
    return done;
  }

  /** Adds to the tree all that is on disk, if this hub leads. It then comes again by itself. */
  async update(): Promise<void> {
    const { store, clock } = this.site.options;
    await this.inTurn(async () => {
      this.cancelNext();
      this.cancelNext = clock.after(CHECKPOINT_MS, () => void this.update());
      if (!this.site.peers.isLeader) return true;
      await updateTree(store, this.options.signer(), clock.utcMs());
      await recordEnrolments(store, this.options.enrolled(), clock.utcMs());
      return true;
    });
    void this.cosign();
  }

  /** False if the upstream hub has yet to answer for the whole tree, in which case it is asked until it does. */
  cosign(retryMs: number = RETRY_MS_FIRST): Promise<boolean> {
    return this.inTurn(async () => {
      this.cancelRetry();
      if (!this.cosigning || (await this.cosigning.ask())) return true;
      const retry = (): void => void this.cosign(Math.min(2 * retryMs, CHECKPOINT_MS));
      this.cancelRetry = this.site.options.clock.after(retryMs, retry);
      return false;
    });
  }

  async stop(): Promise<void> {
    this.isStopped = true;
    this.cosigning?.stop();
    await Promise.all([this.turn, this.witness?.stop()]);
    this.cancelNext();
    this.cancelRetry();
  }
}
