// Calls between a worker and its owner, in both directions, over any message port. Errors keep their kind.

import { parentPort } from "node:worker_threads";
import { OrixError, UsageError } from "./errors.ts";

type AnyFunction = (...args: never[]) => unknown;
export type CallName<Api> = { [Name in keyof Api]: Api[Name] extends AnyFunction ? Name : never }[keyof Api] & string;
export type ArgumentsOf<F> = F extends (...args: infer Args) => unknown ? Args : never;
export type ResultOf<F> = F extends (...args: never[]) => infer Result ? Awaited<Result> : never;

/** An error arrives as the first of these that it extends. */
const ERROR_KINDS = [UsageError, OrixError, TypeError, RangeError, Error];

export type RpcMessage =
  | "heartbeat"
  | { id: number; name: string; args: unknown[] }
  | { id: number; value: unknown }
  | { id: number; kind: number; message: string; stack?: string; code?: string };

/** Far below any time limit, and rare enough to cost nothing. */
const HEARTBEAT_MS = 100;

export class RpcChannel<Api> {
  /** What the other side may call. */
  functions: object = {};
  protected readonly pending = new Map<number, { resolve(value: never): void; reject(error: Error): void }>();
  private readonly send: (message: RpcMessage) => void;
  private lastId = 0;

  constructor(send: (message: RpcMessage) => void) {
    this.send = send;
  }

  call<Name extends CallName<Api>>(name: Name, ...args: ArgumentsOf<Api[Name]>): Promise<ResultOf<Api[Name]>> {
    return new Promise((resolve, reject) => {
      this.send({ id: ++this.lastId, name, args });
      this.pending.set(this.lastId, { resolve, reject });
    });
  }

  receive(message: RpcMessage): void {
    if (message === "heartbeat") return;
    if ("name" in message) return void this.answer(message.id, message.name, message.args);
    const call = this.pending.get(message.id);
    this.pending.delete(message.id);
    if ("kind" in message) {
      const { kind, message: text, stack, code } = message;
      call?.reject(Object.assign(new ERROR_KINDS[kind](text), { stack }, code && { code }));
    } else call?.resolve(message.value as never);
  }

  private async answer(id: number, name: string, args: unknown[]): Promise<void> {
    try {
      this.send({ id, value: await Reflect.get(this.functions, name)(...args) });
    } catch (thrown) {
      const error: NodeJS.ErrnoException = thrown instanceof Error ? thrown : new Error(`${thrown}`);
      const kind = ERROR_KINDS.findIndex((each) => error instanceof each);
      this.send({ id, kind, message: error.message, stack: error.stack, code: error.code });
    }
  }
}

let owner: RpcChannel<unknown> | undefined;
let nextHeartbeatMs = 0;

function sendToOwner(message: RpcMessage): void {
  if (parentPort) parentPort.postMessage(message);
  else process.send!(message);
}

/** In a worker: answers its owner's calls with these functions. */
export function serveCalls(functions: object): void {
  owner = Object.assign(new RpcChannel(sendToOwner), { functions });
  (parentPort ?? process).on("message", (message: RpcMessage) => owner!.receive(message));
}

/** In a worker: calls the `functions` that its owner has given it. */
export const ownerChannel = <Api>(): RpcChannel<Api> => owner as RpcChannel<Api>;

/** Tells the owner's watchdog that long work is making progress. Outside a worker it does nothing. */
export function heartbeat(): void {
  if (!owner || performance.now() < nextHeartbeatMs) return;
  nextHeartbeatMs = performance.now() + HEARTBEAT_MS;
  sendToOwner("heartbeat");
}
