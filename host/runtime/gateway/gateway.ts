// Runs the site's own worlds and commits them in groups. A message goes into its worlds as it arrives, but nothing is
// acknowledged, published or sent until the commit that holds it is on disk. A commit that fails is tried again as
// it is, and meanwhile the messages wait with their senders.

import { isoTime } from "../../log/timeline.ts";
import type { Delivery } from "../../sync/link.ts";
import { addTo, type Commit, type Committer, emptyCommit, isEmpty } from "../committer.ts";
import { FAIL_SAFE_TRIES, RETRY_MS_FIRST, UNCOMMITTED_MAX, WAKE_MS_MAX } from "../limits.ts";
import type { OutputItem } from "../outbox/items.ts";
import type { WorldPlan } from "../plan.ts";
import { failSafeOutputs } from "./fail-safe.ts";
import { LiveWorld, type LiveWorldParts } from "./live-world.ts";
import { Pace } from "./pace.ts";
import { Receipts } from "./receipts.ts";

export interface GatewayParts extends Omit<LiveWorldParts, "commit"> {
  committer: Committer;
  /** The longest that a reading which causes nothing waits for its commit. */
  lingerMs: number;
  /** Asks the senders to wait, or to go on. */
  hold(isHeld: boolean): void;
  /** Publishes outputs at once, past the store. */
  failSafe(outputs: OutputItem[]): void;
}

export class Gateway {
  readonly liveWorlds: LiveWorld[];
  messages = 0;
  private readonly parts: GatewayParts;
  private readonly pace: Pace;
  private readonly receipts: Receipts;
  private commit = emptyCommit();
  private committing: Promise<void> | undefined;
  private uncommitted = 0;
  private isHeld = false;
  private isUrgent = false;
  private isTurnDue = false;
  private isRunning = false;
  private isStuck = false;
  private timer: { dueMs: number; cancel(): void } | undefined;
  private endWait = (): void => {};

  constructor(plans: WorldPlan[], parts: GatewayParts) {
    this.parts = parts;
    this.receipts = new Receipts([...(parts.groupKeys?.values() ?? [])][0]?.at(-1));
    this.pace = new Pace(parts.lingerMs);
    this.liveWorlds = plans.map((plan) => new LiveWorld(plan, { ...parts, commit: () => this.commit }));
  }

  liveWorld(world: string): LiveWorld | undefined {
    return this.liveWorlds.find(({ plan }) => plan.name === world);
  }

  /** Recovers the worlds. If one is refused, nothing is written. */
  async open(): Promise<void> {
    await this.receipts.open(this.parts.store);
    for (const liveWorld of this.liveWorlds) await liveWorld.open();
  }

  start(): void {
    this.isRunning = true;
    this.keep(emptyCommit());
  }

  /** Gives a message to every world. Any source of readings may call this, not only a broker. */
  take(delivery: Delivery, acknowledge: () => void): void {
    if (!this.isRunning) return;
    const { clock, onNotice } = this.parts;
    const steadyMs = clock.steadyMs();
    this.messages++;
    if (this.receipts.isNew(delivery)) {
      const utcMs = clock.utcMs();
      for (const liveWorld of this.liveWorlds) liveWorld.take(delivery, steadyMs, utcMs);
    } else
      onNotice({ kind: "refusal", cause: "redelivery", subject: delivery.topic, reason: "it is in the log already" });
    this.commit.after.push(acknowledge);
    if (delivery.qos > 0) this.pace.arrive(steadyMs);
    if (delivery.isBlocking) this.isUrgent = true;
    this.uncommitted += 1 + (delivery.payload.length >> 8);
    if (this.uncommitted > UNCOMMITTED_MAX) this.hold(true);
    this.touch();
  }

  /** Commits these, with all that the worlds have taken, as soon as can be and however many tries that takes. */
  keep(commit: Commit): void {
    addTo(this.commit, commit);
    this.isUrgent = true;
    this.touch();
  }

  /** Resolves once all that the worlds have taken so far is on disk. */
  flush(): Promise<void> {
    return new Promise((resolve) => this.keep({ ...emptyCommit(), after: [resolve] }));
  }

  /** Calls once all that the worlds have taken so far is on disk, without hurrying that. */
  afterCommit(call: () => void): void {
    this.commit.after.push(call);
    this.touch();
  }

  /** Puts every reading so far in a stored frame. */
  seal(): Promise<void> {
    for (const { world } of this.liveWorlds) world.seal();
    return this.flush();
  }

  /** Logs the time of stopping and commits, with one try. */
  async stop(): Promise<void> {
    if (!this.isRunning) return;
    this.isRunning = false;
    this.timer?.cancel();
    this.endWait();
    await this.committing;
    if (this.isStuck) return;
    const { clock } = this.parts;
    for (const liveWorld of this.liveWorlds) liveWorld.stop(clock.steadyMs(), clock.utcMs());
    await this.commitGroup();
  }

  /** False while a commit that has failed is still to be made. */
  get isWorking(): boolean {
    return !this.isStuck;
  }

  private hold(isHeld: boolean): void {
    if (isHeld !== this.isHeld) this.parts.hold(isHeld);
    this.isHeld = isHeld;
  }

  private touch(): void {
    if (this.isTurnDue) return;
    this.isTurnDue = true;
    this.parts.clock.soon(this.turn);
  }

  private readonly turn = (): void => {
    this.isTurnDue = false;
    if (!this.isRunning || this.committing) return;
    const { clock } = this.parts;
    const { pace, commit } = this;
    const [steadyMs, utcMs] = [clock.steadyMs(), clock.utcMs()];
    let wakeMs = steadyMs + WAKE_MS_MAX;
    for (const liveWorld of this.liveWorlds) {
      wakeMs = Math.min(wakeMs, liveWorld.settle(steadyMs, utcMs));
      if (liveWorld.hasUnsaved) pace.open(steadyMs);
    }
    if (!isEmpty(commit)) pace.open(steadyMs);
    // A sealed frame is one that its tier wants sent.
    const isWanted = this.isUrgent || this.isHeld || commit.items.length + commit.changes.length > 0;
    if (!isWanted && pace.dueMs > steadyMs) {
      this.arm(Math.min(wakeMs, pace.dueMs), steadyMs);
      return;
    }
    this.committing = this.commitGroup().then(() => {
      this.committing = undefined;
      this.touch();
    });
  };

  private arm(dueMs: number, nowMs: number): void {
    if (this.timer && this.timer.dueMs <= dueMs) return;
    this.timer?.cancel();
    const cancel = this.parts.clock.after(Math.ceil(dueMs - nowMs), () => {
      this.timer = undefined;
      this.turn();
    });
    this.timer = { dueMs, cancel };
  }

  private async commitGroup(): Promise<void> {
    const { committer, clock, onNotice } = this.parts;
    for (const liveWorld of this.liveWorlds) liveWorld.cut();
    const { commit, uncommitted } = this;
    commit.writes.push(...this.receipts.cut());
    this.commit = emptyCommit();
    this.isUrgent = false;
    const done = this.pace.cut(clock.steadyMs());
    let failures = 0;
    do {
      try {
        await committer.commit(commit);
        this.isStuck = false;
      } catch (error) {
        const reason = `${(error as Error).message}; nothing is acknowledged until the store works again`;
        onNotice({ kind: "failure", cause: "store", subject: "gateway", reason });
        this.isStuck = true;
        if (++failures === FAIL_SAFE_TRIES) this.failSafe();
        if (this.isRunning) await this.pause();
      }
    } while (this.isStuck && this.isRunning);
    if (failures >= FAIL_SAFE_TRIES) for (const liveWorld of this.liveWorlds) liveWorld.restate();
    done(clock.steadyMs());
    this.uncommitted -= uncommitted;
    if (!this.isStuck) this.hold(this.uncommitted > UNCOMMITTED_MAX);
  }

  private failSafe(): void {
    const time = isoTime(this.parts.clock.utcMs());
    this.parts.failSafe(
      this.liveWorlds.flatMap(({ world, recorder, plan }) =>
        failSafeOutputs(world, recorder.roster.names, plan.name, time),
      ),
    );
  }

  private pause(): Promise<void> {
    return new Promise((resolve) => {
      const cancel = this.parts.clock.after(RETRY_MS_FIRST, resolve);
      this.endWait = (): void => {
        cancel();
        resolve();
      };
    });
  }
}
