// What worker.test.ts runs in a thread and in a process.

import { isMainThread } from "node:worker_threads";
import { UsageError } from "../../../dist/host/base/errors.js";
import { heartbeat, serveCalls } from "../../../dist/host/base/rpc.js";

export const add = (a, b) => a + b;
export const exit = () => process.exit(3);
export const readField = (object) => object.field;
export function refuse() {
  throw new UsageError("Give a number.");
}
export function spin(ms, isBeating) {
  for (const endMs = performance.now() + ms; performance.now() < endMs; ) if (isBeating) heartbeat();
  return "done";
}

if (!isMainThread) serveCalls({ add, exit, readField, refuse, spin });
