// Isolated workers: a thread or a process, with typed calls and a watchdog. A worker that has a call in hand, and
// neither answers nor sends a heartbeat within its time limit, is killed. subprocess.ts starts the processes.

import { Worker, type WorkerOptions } from "node:worker_threads";
import { OrixError } from "./errors.ts";
import { built } from "./paths.ts";
import { type ArgumentsOf, type CallName, heartbeat, type ResultOf, RpcChannel, type RpcMessage } from "./rpc.ts";

/** The time limit of work that has none of its own. It outlasts the ten minutes that a database lock is waited for. */
export const TIMEOUT_MS_DEFAULT = 15 * 60_000;

/** The longest delay that Node's timers take. */
const TIMER_MS_MAX = 2 ** 31 - 1;

/** A worker was stopped or died, so its calls have no answer. */
export class WorkerFailure extends OrixError {
  readonly kind: "timeout" | "memory" | "ended";

  constructor(kind: WorkerFailure["kind"], message: string) {
    super(message);
    this.kind = kind;
  }
}

export class IsolatedWorker<Api> extends RpcChannel<Api> {
  /** A change counts from the next call. */
  timeoutMs: number;
  /** Why it takes no more calls. */
  failure: Error | undefined;
  private readonly script: string;
  private readonly kill: () => Promise<unknown>;
  private watchdog: NodeJS.Timeout | undefined;

  constructor(script: string, send: (message: RpcMessage) => void, kill: () => Promise<unknown>, timeoutMs?: number) {
    super(send);
    this.script = script;
    this.kill = kill;
    this.timeoutMs = timeoutMs ?? TIMEOUT_MS_DEFAULT;
  }

  override call<Name extends CallName<Api>>(name: Name, ...args: ArgumentsOf<Api[Name]>): Promise<ResultOf<Api[Name]>> {
    if (this.failure) return Promise.reject(this.failure);
    const result = super.call(name, ...args);
    // Further calls must not keep a stuck worker alive.
    if (!this.watchdog) this.restartWatchdog();
    return result;
  }

  /** Makes one call, and then ends the worker. */
  callOnce<Name extends CallName<Api>>(name: Name, ...args: ArgumentsOf<Api[Name]>): Promise<ResultOf<Api[Name]>> {
    return this.call(name, ...args).finally(() => this.close());
  }

  override receive(message: RpcMessage): void {
    if (this.failure) return;
    super.receive(message);
    this.restartWatchdog();
    // If this is itself a worker, its worker's progress is its own.
    heartbeat();
  }

  private restartWatchdog(): void {
    clearTimeout(this.watchdog);
    this.watchdog = undefined;
    if (this.pending.size === 0) return;
    const { timeoutMs } = this;
    const expire = (): void => {
      if (this.watchdog === timer) this.fail("timeout", `made no progress for ${timeoutMs / 1000} s, and was stopped`);
    };
    // If this thread was the busy one, messages are waiting. They are read before an immediate runs.
    const timer = setTimeout(() => setImmediate(expire), Math.min(timeoutMs, TIMER_MS_MAX));
    this.watchdog = timer;
  }

  fail(kind: WorkerFailure["kind"], what: string): void {
    void this.close(new WorkerFailure(kind, `The worker ${this.script} ${what}.`));
  }

  /** Kills it, whatever it is doing. Open and later calls fail with `reason`. Resolves once it has ended. */
  async close(reason: Error = new OrixError(`The worker ${this.script} has been closed.`)): Promise<void> {
    this.failure ??= reason;
    for (const { reject } of this.pending.values()) reject(this.failure);
    this.pending.clear();
    this.restartWatchdog();
    await this.kill();
  }
}

/** `script` is a path under dist/host. It must call `serveCalls` with an `Api`. */
export function startThread<Api>(
  script: string,
  { timeoutMs, ...options }: WorkerOptions & { timeoutMs?: number } = {},
): IsolatedWorker<Api> {
  const thread = new Worker(built(script), { execArgv: [], ...options });
  // Copied, not transferred: the first transfer makes the engine throw away all optimised code.
  const send = (message: RpcMessage): void => thread.postMessage(message);
  const worker = new IsolatedWorker<Api>(script, send, () => thread.terminate(), timeoutMs);
  thread.on("message", (message) => worker.receive(message));
  thread.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code === "ERR_WORKER_OUT_OF_MEMORY") worker.fail("memory", "ran out of memory");
    else void worker.close(error);
  });
  thread.on("exit", (code) => worker.fail("ended", `ended with ${code}`));
  return worker;
}
