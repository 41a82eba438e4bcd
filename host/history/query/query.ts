// Read-only SQL over a log's readings, events and state, in a process of its own.

import { fork } from "node:child_process";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { OrixError, UsageError } from "../../base/errors.ts";
import { built } from "../../pack/root.ts";
import type { StoreLocation } from "../../store/open.ts";
import type { Fault } from "./tables.ts";

/** With neither `sql` nor `words`, it asks for the tables and their columns. */
export interface Question {
  sql?: string;
  /** For each `?`. */
  parameters?: (string | number | null)[];
  /** To search for. */
  words?: string[];
  timeMs?: number;
  rowsMax?: number;
}

export interface Answer {
  columns: string[];
  /** An integer beyond ±2^53 is text, and so is a blob, in hex. */
  rows: (string | number | null)[][];
  /** There were more rows. */
  isCut: boolean;
  /** The damaged logs, whose later rows the tables lack. */
  lacks?: Fault[];
}

export interface Job {
  /** What brings the tables up to date first, unless they are: an .orix file, or a store. */
  from?: string | StoreLocation;
  tables: StoreLocation;
  /** By default, all. A file of tables must hold no others. */
  worlds?: string[];
  question: Question;
}

export type Reply = Answer | { refusal: string; isUsage: boolean };

export function runQuery(job: Job): Promise<Answer> {
  const stdio = ["ignore", "pipe", "inherit", "ipc"] as const;
  const child = fork(built("history/query/main.js"), {
    execArgv: [],
    env: { NODE_EXTRA_CA_CERTS: process.env.NODE_EXTRA_CA_CERTS, ORIX_MEMORY_MIB: process.env.ORIX_MEMORY_MIB },
    serialization: "advanced",
    stdio: [...stdio],
  });
  child.send(job);
  let reply: Reply | undefined;
  let lastWords = "";
  child.stdout!.on("data", (chunk) => {
    lastWords += chunk;
  });
  child.once("message", (message: Reply) => {
    reply = message;
  });
  return new Promise((resolve, reject) => {
    child.on("error", reject);
    child.once("close", (code, signal) => {
      if (!reply) reject(new OrixError(lastWords || `The query ended with ${signal ?? code}. Ask for less at a time.`));
      else if ("refusal" in reply) reject(new (reply.isUsage ? UsageError : OrixError)(reply.refusal));
      else resolve(reply);
    });
  });
}

/** Any words, as a question that finds the entities, events and notes which have them all, or words that so begin. */
export function searchFor(text: string): Question {
  const words = text.match(/[\p{L}\p{N}\p{M}]+/gu);
  if (!words) throw new UsageError("There is nothing to search for. Give a word or a number.");
  return { words };
}

/** The tables of a file last only for the call. */
export async function queryFile(file: string, question: Question): Promise<Answer> {
  const folder = await mkdtemp(join(tmpdir(), "orix-"));
  return runQuery({ from: file, tables: { path: join(folder, "tables") }, question }).finally(() =>
    rm(folder, { recursive: true }),
  );
}
