// Keeps a hub's query tables current, from a process of its own that follows the commits. Rows cost more than checking
// and storing their frames does, so they get another core, and no fault in them can hold up or fail a commit.

import { startSubprocess } from "../../base/subprocess.ts";
import type { IsolatedWorker } from "../../base/worker.ts";
import type { Commit } from "../../runtime/commit.ts";
import type { OnNotice } from "../../runtime/notice.ts";
import type { StoreLocation } from "../../store/open.ts";
import { FOLLOW_MS, RESTART_MS, SWEEP_MS } from "../query/limits.ts";
import type { Report, Round } from "./worker.ts";

export class Follower {
  private readonly place: { data: string; location: StoreLocation };
  private readonly onNotice: OnNotice;
  private readonly grown = new Set<string>();
  /** Those who wait for the next round. */
  private readonly waiting: ((isCurrent: boolean) => void)[] = [];
  private child: IsolatedWorker<typeof import("./worker.ts")> | undefined;
  private timer: NodeJS.Timeout | undefined;
  private sweepMs = 0;
  /** When the oldest commit came that is not in the tables, and the oldest that the round in hand lacks. */
  private sinceMs: [inHand?: number, next?: number] = [];
  private state: "idle" | "busy" | "failed" | "stopped" = "idle";

  constructor(data: string, location: StoreLocation, onNotice: OnNotice) {
    this.place = { data, location };
    this.onNotice = onNotice;
    this.plan(RESTART_MS);
  }

  onCommit({ changes }: Commit): void {
    if (changes.length === 0) return;
    for (const { record } of changes) this.grown.add(record.device);
    if (this.sinceMs[1] === undefined && this.state === "idle") this.plan(FOLLOW_MS);
    this.sinceMs[1] ??= performance.now();
  }

  /** How far the tables are behind this hub's commits. */
  get lagMs(): number {
    const nowMs = performance.now();
    return nowMs - (this.sinceMs[0] ?? this.sinceMs[1] ?? nowMs);
  }

  /** Resolves to true once the tables have all that this hub has committed so far, or to false if that fails. */
  current(): Promise<boolean> {
    if (this.state === "failed" || this.state === "stopped") return Promise.resolve(false);
    if (this.state === "idle") this.plan(0);
    return new Promise((resolve) => this.waiting.push(resolve));
  }

  private plan(delayMs: number): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => void this.follow(), delayMs);
  }

  private async ask(round: Round): Promise<Report> {
    this.child ??= startSubprocess("history/projections/worker.js");
    const report = await this.child.call("follow", round).catch((error: Error): Report => ({ failure: error.message }));
    if (!report.faults) this.end();
    return report.faults || report.failure ? report : this.ask({ ...round, isSweep: true });
  }

  private async follow(): Promise<void> {
    const [worlds, waiting] = [[...this.grown], this.waiting.splice(0)];
    const startMs = performance.now();
    const isSweep = !this.child || startMs >= this.sweepMs;
    this.grown.clear();
    this.sinceMs = [this.sinceMs[0] ?? this.sinceMs[1]];
    this.state = "busy";
    const { faults = [], failure } = await this.ask({ ...this.place, worlds, isSweep });
    if (failure) waiting.push(...this.waiting.splice(0));
    for (const resolve of waiting) resolve(!failure);
    if (this.state !== "busy") return;
    this.state = failure ? "failed" : "idle";
    if (isSweep) this.sweepMs = performance.now() + SWEEP_MS;
    for (const { world, fault } of failure
      ? [{ world: "follower", fault: `${failure}. If it goes on, check the disk, and run "orix query --rebuild".` }]
      : faults)
      this.onNotice({ kind: "failure", cause: "query-tables", subject: world, reason: fault });
    if (!failure) this.sinceMs[0] = undefined;
    const dueMs = this.waiting.length ? 0 : this.grown.size ? startMs + FOLLOW_MS : this.sweepMs;
    this.plan(failure ? RESTART_MS : Math.max(0, dueMs - performance.now()));
  }

  private end(): void {
    void this.child?.close();
    this.child = undefined;
  }

  /** What it has not done is found at the next start, or by the next query. */
  stop(): void {
    this.state = "stopped";
    clearTimeout(this.timer);
    for (const resolve of this.waiting.splice(0)) resolve(false);
    this.end();
  }
}
