// Keeps the store's plot summaries ready. The server only counts frames and commits what a process of low priority
// has made of them, so neither ingest nor an idle server pays for it.

import { setImmediate } from "node:timers/promises";
import { startSubprocess } from "../base/subprocess.ts";
import { FRAME_WORK, SURVEY_DELAY_MS, SURVEY_RUN_WORK, SURVEY_START_MS, UNSURVEYED_WORK } from "../history/limits.ts";
import type { OnNotice } from "../runtime/notice.ts";
import type { OnFrame } from "../runtime/outbox/watch.ts";
import type { LogId, Store } from "../store/store.ts";
import type { Order } from "./surveying-run.ts";

export class Surveying {
  private readonly store: Store;
  private readonly location: Order["location"];
  private readonly onNotice: OnNotice;
  /** By device, since it was last due. */
  private readonly work = new Map<string, number>();
  private readonly due = new Map<string, LogId>();
  private dueWork = 0;
  private timer: NodeJS.Timeout | undefined;
  private isRunning = false;
  private isStopped = false;

  constructor(store: Store, location: Order["location"], onNotice: OnNotice) {
    this.store = store;
    this.location = location;
    this.onNotice = onNotice;
  }

  readonly onFrame: OnFrame = ({ log, frame }, commit) => {
    // Many short segments are slow to survey too.
    const added = frame.kind === "run" ? FRAME_WORK + frame.cells : frame.number && UNSURVEYED_WORK / 4;
    const work = (this.work.get(log.device) ?? 0) + added;
    this.work.set(log.device, work < UNSURVEYED_WORK ? work : 0);
    if (work < UNSURVEYED_WORK) return;
    commit.after.push(() => {
      this.due.set(`${log.serial} ${log.device}`, { device: log.device, serial: log.serial });
      this.dueWork += work;
      this.schedule();
    });
  };

  /** Catches up with what earlier servers left. */
  async start(): Promise<void> {
    if ((await this.store.query("select 1 from logs where settled > 1 limit 1")).length === 0) return;
    this.timer ??= setTimeout(() => void this.run(undefined), SURVEY_START_MS).unref();
  }

  stop(): void {
    this.isStopped = true;
    clearTimeout(this.timer);
  }

  private schedule(): void {
    if (this.isRunning || this.isStopped || this.due.size === 0) return;
    if (this.dueWork >= SURVEY_RUN_WORK) void this.runDue();
    else this.timer ??= setTimeout(() => void this.runDue(), SURVEY_DELAY_MS).unref();
  }

  private runDue(): Promise<void> {
    const logs = [...this.due.values()];
    this.due.clear();
    this.dueWork = 0;
    return this.run(logs);
  }

  private async run(first: Order["logs"]): Promise<void> {
    clearTimeout(this.timer);
    this.timer = undefined;
    this.isRunning = true;
    const warn = (subject: string, reason: string): void =>
      this.onNotice({ kind: "failure", cause: "summaries", subject, reason: `its first plot will be slow: ${reason}` });
    try {
      for (let logs = first; logs?.length !== 0 && !this.isStopped; ) {
        const order = { location: this.location, logs };
        const worker = startSubprocess<typeof import("./surveying-run.ts")>("server/surveying-run.js", {
          isBackground: true,
        });
        const made = await worker.callOnce("survey", order);
        for (const stretch of made.stretches) {
          if (!this.isStopped) await this.store.commit([], [stretch]);
          await setImmediate();
        }
        for (const [device, reason] of made.failures) warn(device, reason);
        logs = made.left;
      }
    } catch (error) {
      if (!this.isStopped) warn("a log", (error as Error).message);
    }
    this.isRunning = false;
    this.schedule();
  }
}
