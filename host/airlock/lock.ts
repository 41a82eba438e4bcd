// A lock on a folder, and atomic writes under it. Node has no flock, so each contender makes a claim, a subfolder
// with a name that is never used again, and holds the lock if it then finds no other claim.
//
// A holder stages its writes inside its claim. Removing a claim therefore both clears up after a crash and fences a
// holder that was only stalled: its next rename fails, and it cannot overwrite what its successor wrote.

import { hash, randomUUID } from "node:crypto";
import * as fs from "node:fs";
import { hostname } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { OrixError } from "../base/errors.ts";
import { LOCK_HOLD_MS_MAX } from "./limits.ts";

/** Replaces a file of the locked folder: atomically, durably, and for its owner's eyes only. */
export type Replace = (path: string, data: Uint8Array | string) => void;

/** Names the space in which a process id means something: containers share folders, but not ids. */
function pidSpace(): string {
  const namespace = fs.existsSync("/proc/self/ns/pid") ? fs.readlinkSync("/proc/self/ns/pid") : "";
  return hash("sha256", `${hostname()} ${namespace}`).slice(0, 12);
}

function hasEnded(claim: string, space: string): boolean {
  const [, claimSpace, pid] = claim.split(".");
  if (claimSpace !== space) return false;
  try {
    process.kill(Number(pid), 0);
    return false;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "ESRCH";
  }
}

function remove(claimPath: string): void {
  fs.rmSync(claimPath, { recursive: true, force: true, maxRetries: 3 });
}

async function acquire(folder: string, holdMsMax: number): Promise<string> {
  const space = pidSpace();
  // Ages are taken on our own monotonic clock, since a gateway's wall clock steps.
  let firstSeenMs = new Map<string, number>();
  for (;;) {
    const mine = `lock.${space}.${process.pid}.${randomUUID()}`;
    fs.mkdirSync(join(folder, mine), 0o700);
    const others = fs.readdirSync(folder).filter((name) => name.startsWith("lock.") && name !== mine);
    if (others.length === 0) return join(folder, mine);
    remove(join(folder, mine));
    const nowMs = performance.now();
    firstSeenMs = new Map(others.map((claim) => [claim, firstSeenMs.get(claim) ?? nowMs]));
    for (const [claim, seenMs] of firstSeenMs) {
      if (hasEnded(claim, space) || nowMs - seenMs > holdMsMax) remove(join(folder, claim));
    }
    await sleep(2 + Math.random() * 20);
  }
}

/** Makes new and renamed entries of a folder survive a power cut. Windows cannot open a folder, and has no need. */
export function syncFolder(folder: string): void {
  if (process.platform === "win32") return;
  const handle = fs.openSync(folder, "r");
  try {
    fs.fsyncSync(handle);
  } finally {
    fs.closeSync(handle);
  }
}

/** Writes durably into a file at `offset`, leaving the rest of it as it is. */
export function writeAt(path: string, data: Uint8Array, offset: number): void {
  const handle = fs.openSync(path, fs.constants.O_WRONLY | fs.constants.O_CREAT, 0o600);
  try {
    for (let done = 0; done < data.length; ) done += fs.writeSync(handle, data, done, undefined, offset + done);
    fs.fsyncSync(handle);
  } finally {
    fs.closeSync(handle);
  }
}

export async function withLock<T>(
  folder: string,
  job: (replace: Replace) => Promise<T>,
  holdMsMax: number = LOCK_HOLD_MS_MAX,
): Promise<T> {
  const claim = await acquire(folder, holdMsMax);
  try {
    return await job((path, data) => {
      const staged = join(claim, randomUUID());
      writeAt(staged, Buffer.from(data), 0);
      fs.renameSync(staged, path);
      syncFolder(dirname(path));
    });
  } catch (error) {
    if (fs.existsSync(claim)) throw error;
    throw new OrixError(`${folder}: this process stalled, and another took over the lock. Run the command again.`);
  } finally {
    remove(claim);
  }
}
