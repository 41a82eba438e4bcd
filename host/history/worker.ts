// The thread in which a history is replayed. It answers one question at a time, and asks its owner for stored frames.

import { parentPort } from "node:worker_threads";
import { OrixError } from "../base/errors.ts";
import { faultInFile, LogFault } from "../log/fault.ts";
import { type Channel, connect } from "./channel.ts";
import { sharePulse } from "./pulse.ts";
import { QUESTIONS } from "./questions.ts";
import { surveyFile } from "./shelf/file.ts";
import { adoptStretches } from "./shelf/stretches.ts";
import { readLogFile } from "./source/file-source.ts";
import { type Log, refresh } from "./source/segments.ts";
import type { Source } from "./source/source.ts";

/** A file, or the name of a log whose source the owner has. */
export type Opening = { pulse: Int32Array } & ({ path: string; cacheFolder?: string } | { name: string });

let opening: Opening;
let log: Log;

async function open(given: Opening): Promise<void> {
  opening = given;
  sharePulse(opening.pulse);
  if ("path" in opening) {
    const { head, ...file } = readLogFile(opening.path);
    log = { ...file, segments: [] };
    await refresh(log);
    await surveyFile(log, head, opening.cacheFolder);
    return;
  }
  const source = new Proxy({} as Source, {
    get:
      (_, name: string) =>
      (...args: unknown[]) =>
        owner.call(name, args),
  });
  log = { name: opening.name, source, segments: [] };
  await refresh(log);
}

async function answer(name: string, args: unknown[]): Promise<unknown> {
  try {
    if (name === "open") return await open(args[0] as Opening);
    await refresh(log);
    if ("name" in opening) await adoptStretches(log);
    return await (QUESTIONS[name as keyof typeof QUESTIONS] as (log: Log, ...rest: unknown[]) => unknown)(log, ...args);
  } catch (error) {
    if (error instanceof LogFault) {
      if ("path" in opening) throw faultInFile(opening.path, error);
      throw new OrixError(`The stored log of "${opening.name}" is damaged. ${error.message} Restore a backup.`);
    }
    // Anything can go wrong with a stranger's wasm: it may not compile, or may lie about its memory.
    throw error instanceof OrixError
      ? error
      : new OrixError(`The log cannot be replayed: ${error}. Check it with orix verify.`, { cause: error });
  }
}

let queue: Promise<unknown> = Promise.resolve();
const owner: Channel = connect(parentPort!, (name, args) => {
  const turn = queue.then(() => answer(name, args));
  queue = turn.catch(() => {});
  return turn;
});
