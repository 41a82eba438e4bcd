import type { Clock } from "../sync/link.ts";

/** A timer that fires at the earliest of the steady times that it has been set for. */
export class Deadline {
  private readonly clock: Clock;
  private readonly call: () => void;
  private dueMs = Number.POSITIVE_INFINITY;
  private cancelTimer: (() => void) | undefined;

  constructor(clock: Clock, call: () => void) {
    this.clock = clock;
    this.call = call;
  }

  setBy(dueMs: number): void {
    if (dueMs >= this.dueMs) return;
    this.cancel();
    this.dueMs = dueMs;
    this.cancelTimer = this.clock.after(Math.ceil(dueMs - this.clock.steadyMs()), () => {
      this.dueMs = Number.POSITIVE_INFINITY;
      this.call();
    });
  }

  cancel(): void {
    this.cancelTimer?.();
    this.dueMs = Number.POSITIVE_INFINITY;
  }
}
