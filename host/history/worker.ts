// The thread in which a history is replayed. It answers one question at a time, and asks its owner for stored frames.

import { OrixError } from "../base/errors.ts";
import { ownerChannel, serveCalls } from "../base/rpc.ts";
import { SerialQueue } from "../base/serial-queue.ts";
import { faultInFile, LogFault } from "../log/fault.ts";
import { QUESTIONS } from "./questions.ts";
import { readLogFile } from "./source/file-source.ts";
import { type Log, refresh } from "./source/segments.ts";
import type { FrameSource } from "./source/source.ts";
import { splitAtStoredChunks } from "./summaries/chunks.ts";
import { summariseFile } from "./summaries/file-cache.ts";

/** A file, or the name of a log whose source the owner has. */
type Origin = { path: string; cacheFolder?: string } | { name: string };

let origin: Origin;
let log: Log;

/** Says that the log is at fault, and what to do, if it is. A programming error stays what it is. */
function explain(error: unknown, isPackAtFault: boolean): unknown {
  if (error instanceof LogFault) {
    if ("path" in origin) return faultInFile(origin.path, error);
    return new OrixError(`The stored log of "${origin.name}" is damaged. ${error.message} Restore a backup.`);
  }
  if (error instanceof OrixError || !isPackAtFault) return error;
  return new OrixError(`The log cannot be replayed: ${error}. Check it with orix verify.`);
}

/** Gives the names of the questions. */
async function open(given: Origin): Promise<string[]> {
  origin = given;
  if ("name" in given) {
    const owner = ownerChannel<FrameSource>();
    const forward = (_: FrameSource, name: keyof FrameSource): unknown => owner.call.bind(owner, name);
    log = { name: given.name, source: new Proxy({} as FrameSource, { get: forward }), segments: [] };
    await refresh(log).catch((error) => Promise.reject(explain(error, false)));
    return Object.keys(QUESTIONS);
  }
  try {
    const { head, ...file } = readLogFile(given.path);
    log = { ...file, segments: [] };
    await refresh(log);
    await summariseFile(log, head, given.cacheFolder);
    return Object.keys(QUESTIONS);
  } catch (error) {
    // A file's untrusted wasm first runs here. It may not compile, may lack exports, or may lie about its memory.
    throw explain(error, true);
  }
}

async function answer(name: string, args: unknown[]): Promise<unknown> {
  try {
    // `reach` picks the frames for an archive, which can hold only stored ones.
    await refresh(log, name !== "reach");
    if ("name" in origin) await splitAtStoredChunks(log);
    return await Reflect.get(QUESTIONS, name)(log, ...args);
  } catch (error) {
    throw explain(error, error instanceof WebAssembly.RuntimeError);
  }
}

const queue = new SerialQueue();
const ask = (name: string, args: unknown[]): Promise<unknown> => queue.run(() => answer(name, args));

export type HistoryApi = { open: typeof open; ask: typeof ask };
serveCalls({ open, ask });
