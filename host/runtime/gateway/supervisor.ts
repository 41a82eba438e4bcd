// Keeps a trap in one world's pack from stopping the site. A trap leaves the world's memory half changed, so the world
// is recovered from the store, without the input that trapped. If it traps again at once, it stays stopped between
// tries: its outputs have their defaults, and its messages are lost.

import { Retry } from "../../base/retry.ts";
import type { Context } from "../context.ts";
import { failSafeOutputs } from "./fail-safe.ts";
import { RECOVER_MS_FIRST, RECOVER_MS_MAX, TRAP_FREE_MS } from "./limits.ts";
import type { LiveWorld } from "./live-world.ts";

export class Supervisor {
  /** Settles when the recovery that is under way has ended. */
  recovering: Promise<void> | undefined;
  private readonly context: Context;
  private readonly liveWorld: LiveWorld;
  private readonly isBacklogRead: () => boolean;
  private readonly retry: Retry;
  /** It has trapped, and has not been recovered yet. */
  private isDown = false;
  /** The steady time of the last recovery that succeeded. */
  private upSinceMs = 0;

  constructor(context: Context, liveWorld: LiveWorld, isBacklogRead: () => boolean) {
    this.isBacklogRead = isBacklogRead;
    this.context = context;
    this.liveWorld = liveWorld;
    this.retry = new Retry(context.clock, RECOVER_MS_FIRST, RECOVER_MS_MAX);
  }

  /** Does the work, unless the world has trapped. A trap, before or during it, starts the recovery. */
  run(work: (liveWorld: LiveWorld) => void): void {
    try {
      if (!this.liveWorld.world.trap) work(this.liveWorld);
    } catch (error) {
      this.ignoreTrap(error);
    }
    if (this.isDown || !this.liveWorld.world.trap) return;
    if (this.context.clock.steadyMs() - this.upSinceMs > RECOVER_MS_MAX) this.retry.reset();
    this.recover(true);
  }

  open(isRestored: boolean): Promise<void> {
    return this.liveWorld.open(isRestored).catch((error) => this.ignoreTrap(error));
  }

  stop(): void {
    this.retry.stop();
  }

  private ignoreTrap(error: unknown): void {
    if (!(error instanceof WebAssembly.RuntimeError && this.liveWorld.world?.trap)) throw error;
  }

  private recover(wasUp: boolean): void {
    const { alarms, clock, committer, onNotice } = this.context;
    const { world, plan } = this.liveWorld;
    this.isDown = true;
    const message =
      `Its pack trapped (${world.trap!.message}), and the input that caused that is lost. ` +
      "While the trap repeats, this world raises no alarm. Install a pack that works.";
    alarms.raise({ rule: "pack_trapped", log: plan.name, message, lastsMs: TRAP_FREE_MS });
    const onError = (error: unknown): void =>
      onNotice({ kind: "failure", cause: "recovery", subject: plan.name, reason: `${error}` });
    // The journal must have every input before the trap.
    this.recovering = committer
      .flush()
      .then(() => this.reopen())
      .catch(onError)
      .then(() => {
        this.recovering = undefined;
        this.isDown = this.liveWorld.world.trap !== undefined;
        if (this.isDown) this.retry.schedule(() => this.recover(false));
        else this.upSinceMs = clock.steadyMs();
        committer.add({});
        if (this.isDown && wasUp) committer.add({ items: failSafeOutputs(this.liveWorld, clock.utcMs()) });
      })
      .catch(onError);
  }

  private async reopen(): Promise<void> {
    const { liveWorld, context } = this;
    const trapped = liveWorld.world;
    await this.open(false);
    if (liveWorld.world !== trapped) trapped.dispose();
    this.run(() => {
      if (this.isBacklogRead()) liveWorld.backlogRead();
      // A timer that trapped is still due.
      liveWorld.tick(context.clock.steadyMs(), context.clock.utcMs());
    });
  }
}
