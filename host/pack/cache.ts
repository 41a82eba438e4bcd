// A build is stored under the digest of all that it was made from, so a stored one is never out of date.

import { createHash, randomUUID } from "node:crypto";
import { mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { SourceFile } from "../axion/syntax/tree.ts";
import { orixHome } from "../base/home.ts";
import { sha256 } from "../base/node-crypto.ts";
import { packageRoot } from "./root.ts";
import { expectedToolchain } from "./toolchain.ts";

/** Where `npm run build` leaves the built-in packs. */
export const shippedFolder = join(packageRoot, "dist", "packs");

export function ownCacheFolder(): string {
  return join(orixHome(), "cache");
}

export function cacheName(sources: SourceFile[], toolchain: string = expectedToolchain()): string {
  const content = JSON.stringify(sources.map(({ name, text }) => [name, text]));
  return `${createHash("sha256").update(toolchain).update(content).digest("hex")}.bundle`;
}

/** What `writeChecked` wrote. If that is missing or damaged, the caller makes it again. */
export function readChecked(path: string): Buffer | undefined {
  try {
    const stored = readFileSync(path);
    return stored.subarray(0, 32).equals(sha256(stored.subarray(32))) ? stored.subarray(32) : undefined;
  } catch {
    return undefined;
  }
}

export function writeChecked(path: string, bytes: Uint8Array): void {
  try {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    const partial = `${path}.${randomUUID()}`;
    writeFileSync(partial, Buffer.concat([sha256(bytes), bytes]));
    renameSync(partial, path);
  } catch {
    // A read-only or full disk only costs the next caller a build.
  }
}
