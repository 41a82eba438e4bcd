// A log, open for questions. All replay happens in one worker: so a stranger's wasm can be killed, and the longest
// question leaves the caller's thread free to take readings.

import type { Worker } from "node:worker_threads";
import { OrixError } from "../base/errors.ts";
import { CHUNK_MS_MAX } from "../log/limits.ts";
import { startWorker } from "../log/node/sandbox.ts";
import type { LogId, Store } from "../store/store.ts";
import { connect } from "./channel.ts";
import type { QUESTIONS } from "./questions.ts";
import type { Log } from "./source/segments.ts";
import { type Source, storeSource } from "./source/source.ts";
import type { Opening } from "./worker.ts";

type Questions = typeof QUESTIONS;

/** docs/history.md lists the questions. They are answered in turn, each on the log as it then stands. */
export type History = {
  [Name in keyof Questions]: Questions[Name] extends (log: Log, ...args: infer Args) => infer Answer
    ? (...args: Args) => Answer
    : never;
} & {
  /** Stops the thread, whatever it is doing. Questions that are open, and later ones, fail. */
  close(): void;
};

export interface HistoryOptions {
  /** How long the log's wasm may run without finishing a frame. */
  patienceMs?: number;
  /** Where to keep what the replay of a long file has found, for the next time. By default, nowhere. */
  cacheFolder?: string;
  /** One from `startThread`, which becomes this history's. */
  thread?: Worker;
}

/** A thread takes longer to start than most questions do, so whoever expects one can start it early. */
export function startThread(): Worker {
  return startWorker("history/worker.js", undefined);
}

/** A file, which is replayed once as it opens; or a log in a store, which is read only as needed. */
export async function openHistory(
  from: string | { store: Store; log: LogId },
  { patienceMs = CHUNK_MS_MAX, cacheFolder, thread: worker = startThread() }: HistoryOptions = {},
): Promise<History> {
  const pulse = new Int32Array(new SharedArrayBuffer(4));
  const opening: Opening =
    typeof from === "string" ? { pulse, path: from, cacheFolder } : { pulse, name: from.log.device };
  const source = typeof from === "string" ? undefined : storeSource(from.store, from.log);
  const channel = connect(worker, async (name, args) => {
    Atomics.add(pulse, 0, 1);
    return (source![name as keyof Source] as (...rest: unknown[]) => unknown)(...args);
  });

  function stop(error: Error): void {
    clearInterval(watchdog);
    channel.fail(error);
    void worker.terminate();
  }
  let seen = -1;
  const watchdog = setInterval(() => {
    const count = channel.waiting() ? Atomics.load(pulse, 0) : -1;
    if (count !== -1 && count === seen)
      stop(new OrixError(`The log's pack ran for ${patienceMs / 1000} s without finishing a frame, and was stopped.`));
    seen = count;
  }, patienceMs).unref();
  worker.on("error", (error) => stop(new OrixError(`The log cannot be replayed: ${error.message}.`)));

  const close = (): void => stop(new OrixError("This history has been closed."));
  await channel.call("open", [opening]).catch((error: Error) => {
    close();
    throw error;
  });
  // It must not have a `then`, or it would be awaited.
  const ask = (_: unknown, name: string): unknown =>
    name === "close" ? close : name === "then" ? undefined : (...args: unknown[]) => channel.call(name, args);
  return new Proxy({}, { get: ask }) as History;
}
