// Retries with exponential backoff, and work that repeats, on a clock that the caller supplies.

export interface Timers {
  /** Returns a function that cancels the call. */
  after(delayMs: number, call: () => void): () => void;
}

/** One timer. Its delay doubles from `firstMs` to `maxMs` with each retry, until `reset`. */
export class Retry {
  /** Retries since the last `reset`. */
  count = 0;
  private readonly timers: Timers;
  private readonly firstMs: number;
  private readonly maxMs: number;
  private cancelTimer: (() => void) | undefined;
  private isStopped = false;

  constructor(timers: Timers, firstMs: number, maxMs: number = firstMs) {
    this.timers = timers;
    this.firstMs = firstMs;
    this.maxMs = maxMs;
  }

  /** Calls after the next delay, or `leastMs` if that is longer. It replaces a call that is still waiting. */
  schedule(call: () => unknown, leastMs = 0): void {
    this.cancelTimer?.();
    const delayMs = Math.max(Math.min(this.firstMs * 2 ** this.count++, this.maxMs), leastMs);
    if (!this.isStopped) this.cancelTimer = this.timers.after(delayMs, () => void call());
  }

  /** After a success: cancels the waiting call, and starts again from the first delay. */
  reset(): void {
    this.cancelTimer?.();
    this.count = 0;
  }

  /** Cancels the waiting call, and all later ones. */
  stop(): void {
    this.isStopped = true;
    this.reset();
  }
}

/** Runs `job` again and again, with `periodMs` before each run. Returns a function that stops that. */
export function repeat(timers: Timers, periodMs: number, job: () => unknown): () => void {
  const timer = new Retry(timers, periodMs);
  async function run(): Promise<void> {
    await job();
    timer.schedule(run);
  }
  timer.schedule(run);
  return () => timer.stop();
}
