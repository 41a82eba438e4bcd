// A site alarm with an on-delay and an off-delay, so that a hiccup rings no phone and a fault that flaps rings it once.

import type { Context } from "../context.ts";
import { Deadline } from "../deadline.ts";
import type { SiteAlarmKey } from "./site-alarms.ts";

export class DelayedAlarm {
  private readonly context: Pick<Context, "clock" | "alarms">;
  private readonly key: SiteAlarmKey;
  private readonly delays: { onMs: number; offMs: number };
  private readonly raising: Deadline;
  private readonly clearing: Deadline;
  private message = "";
  /** When the fault began. A pause shorter than the off-delay does not end it. */
  private sinceMs: number | undefined;
  private isStopped = false;

  constructor(context: DelayedAlarm["context"], key: SiteAlarmKey, delays: DelayedAlarm["delays"]) {
    this.context = context;
    this.key = key;
    this.delays = delays;
    this.raising = new Deadline(context.clock, () => context.alarms.raise({ ...key, message: this.message }));
    this.clearing = new Deadline(context.clock, () => {
      this.sinceMs = undefined;
      context.alarms.clear(key);
    });
  }

  /** The fault's message, or undefined if there is no fault. One that is slow to show has already lasted `ageMs`. */
  set(message: string | undefined, ageMs = 0): void {
    if (this.isStopped) return;
    const nowMs = this.context.clock.steadyMs();
    if (message === undefined) {
      this.raising.cancel();
      const isPending = this.sinceMs !== undefined || this.context.alarms.isOn(this.key);
      if (isPending) this.clearing.setBy(nowMs + this.delays.offMs);
      return;
    }
    this.message = message;
    this.sinceMs = Math.min(this.sinceMs ?? nowMs, nowMs - ageMs);
    this.clearing.cancel();
    const dueMs = this.sinceMs + this.delays.onMs;
    if (dueMs > nowMs) this.raising.setBy(dueMs);
    else this.context.alarms.raise({ ...this.key, message });
  }

  /** For a fault that is seen only at moments. */
  pulse(message: string): void {
    this.set(message);
    this.set(undefined);
  }

  stop(): void {
    this.isStopped = true;
    this.raising.cancel();
    this.clearing.cancel();
  }
}
