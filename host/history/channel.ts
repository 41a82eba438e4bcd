// Calls between two threads, in both directions. Errors for users stay such on the way.

import type { MessagePort, Worker } from "node:worker_threads";
import { OrixError, UsageError } from "../base/errors.ts";

type Message = { id: number } & (
  | { name: string; args: unknown[] }
  | { value: unknown }
  | { error: string; isUsage: boolean }
);

export interface Channel {
  call(name: string, args: unknown[]): Promise<unknown>;
  /** The calls that have no answer yet. */
  waiting(): number;
  /** Refuses those, and all later ones. */
  fail(error: Error): void;
}

export function connect(
  port: MessagePort | Worker,
  serve: (name: string, args: unknown[]) => Promise<unknown>,
): Channel {
  const calls = new Map<number, { resolve(value: unknown): void; reject(error: Error): void }>();
  let serial = 0;
  let failure: Error | undefined;
  port.on("message", (message: Message) => {
    const { id } = message;
    if ("name" in message) {
      serve(message.name, message.args).then(
        (value) => port.postMessage({ id, value }),
        (error: Error) => port.postMessage({ id, error: error.message, isUsage: error instanceof UsageError }),
      );
      return;
    }
    if ("value" in message) calls.get(id)?.resolve(message.value);
    else calls.get(id)?.reject(new (message.isUsage ? UsageError : OrixError)(message.error));
    calls.delete(id);
  });
  return {
    call: (name, args) =>
      new Promise((resolve, reject) => {
        if (failure) throw failure;
        port.postMessage({ id: ++serial, name, args });
        calls.set(serial, { resolve, reject });
      }),
    waiting: () => calls.size,
    fail(error: Error): void {
      failure ??= error;
      for (const { reject } of calls.values()) reject(failure);
      calls.clear();
    },
  };
}
