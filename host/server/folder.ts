// A server's data folder: its store, the lock that keeps a second server out, and how commands reach the first.

import { mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { OrixError } from "../base/errors.ts";
import type { OnNotice } from "../runtime/notice.ts";
import { Database } from "../store/sqlite.ts";
import { LOCK_WAIT_MS } from "./limits.ts";

export const STORE_FILE = "orix.sqlite";
/** What that is called once it has been moved to PostgreSQL. */
export const MOVED_FILE = "orix.sqlite.moved";
const LOCK_FILE = "lock";
const CONTACT_FILE = "server.json";

/** Whoever can read this can administer the server, as they could its files. */
export interface Contact {
  version: 1;
  pid: number;
  url: string;
  token: string;
}

/**
 * Gives a function that unlocks, or undefined if another process has the lock. Node has no file locks, but SQLite
 * takes the system's, which end with their process however it ends.
 */
export function lockFolder(folder: string, waitMs: number): (() => void) | undefined {
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    const database = new Database(join(folder, LOCK_FILE), { timeout: waitMs });
    try {
      database.exec("pragma journal_mode = memory; begin exclusive");
    } catch (error) {
      database.close();
      throw error;
    }
    return () => void database.close();
  } catch (error) {
    if ((error as { code?: string }).code === "SQLITE_BUSY") return undefined;
    throw new OrixError(
      `${folder} cannot be used (${(error as Error).message}). Give "data" a folder that this user can write.`,
    );
  }
}

/** A server's own lock. Gives a function that unlocks. */
export function claimFolder(folder: string): () => void {
  const unlock = lockFolder(folder, LOCK_WAIT_MS);
  if (unlock) return unlock;
  const pid = readContact(folder)?.pid;
  throw new OrixError(
    `Another server${pid ? `, process ${pid},` : ""} is using ${folder}. Stop it, or give this one other "data".`,
  );
}

/** Whether a server runs on it. A command that needs none to start meanwhile holds `lockFolder` instead. */
export function isServed(folder: string): boolean {
  const unlock = lockFolder(folder, 0);
  unlock?.();
  return !unlock;
}

export function readContact(folder: string): Contact | undefined {
  try {
    return JSON.parse(readFileSync(join(folder, CONTACT_FILE), "utf8"));
  } catch {
    return undefined;
  }
}

/** Returns a function that removes it. On a full disk the server goes on without, as its alarms need none. */
export function writeContact(folder: string, contact: Contact, onNotice: OnNotice): () => void {
  const path = join(folder, CONTACT_FILE);
  try {
    // That of a server that crashed misleads, and its room may be all that the disk has.
    rmSync(path, { force: true });
    writeFileSync(`${path}.part`, JSON.stringify(contact), { mode: 0o600 });
    renameSync(`${path}.part`, path);
  } catch (error) {
    const reason = `${(error as Error).message}, so commands cannot reach this server. Make room, and restart it.`;
    onNotice({ kind: "failure", cause: "contact", subject: path, reason });
  }
  return () => rmSync(path, { force: true });
}
