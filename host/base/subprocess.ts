// An isolated worker in a process of its own: for work whose memory must go back to the system, such as the
// compiler's, and for work that a thread cannot be stopped in, such as SQLite's.

import { fork } from "node:child_process";
import { getPriority, setPriority } from "node:os";
import { built } from "./paths.ts";
import type { RpcMessage } from "./rpc.ts";
import { IsolatedWorker } from "./worker.ts";

/** Ingest goes first. */
const BACKGROUND_NICENESS = 10;

export interface SubprocessOptions {
  timeoutMs?: number;
  /** By default, this process's. */
  env?: NodeJS.ProcessEnv;
  /** It runs at a low priority. */
  isBackground?: boolean;
  /** It can prompt for a password. */
  isInteractive?: boolean;
}

/** `module` is a path under dist/host, and its exports are the `Api`. */
export function startSubprocess<Api>(module: string, options: SubprocessOptions = {}): IsolatedWorker<Api> {
  const child = fork(built("base/subprocess-main.js"), [built(module).href], {
    env: options.env,
    execArgv: [],
    serialization: "advanced",
    stdio: [options.isInteractive ? "inherit" : "ignore", "ignore", "inherit", "ipc"],
  });
  const closed = new Promise((resolve) => child.once("close", resolve));
  const kill = async (): Promise<unknown> => child.kill("SIGKILL") && closed;
  // A message can only fail to leave if the process has ended, which is reported below.
  const send = (message: RpcMessage): void => void child.send(message, () => {});
  const worker = new IsolatedWorker<Api>(module, send, kill, options.timeoutMs);
  child.on("message", (message: RpcMessage) => worker.receive(message));
  child.on("error", (error) => worker.fail("ended", `could not run: ${error.message}`));
  child.on("close", (code, signal) => worker.fail("ended", `ended with ${signal ?? code}`));
  if (options.isBackground && child.pid) setPriority(child.pid, Math.max(getPriority(), BACKGROUND_NICENESS));
  return worker;
}
