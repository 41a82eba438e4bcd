// Remembers when each refused id was first heard, in a hash table of fixed size. A new id may overwrite another, which
// then needs one more message.

import { hash } from "node:crypto";
import { CANDIDATES_MAX, CONFIRM_MS } from "./limits.ts";

export class Candidates {
  private readonly fingerprints = new Int32Array(CANDIDATES_MAX);
  private readonly heardMs = new Float64Array(CANDIDATES_MAX);

  /** True if the id was also heard at least `CONFIRM_MS` ago. */
  confirm(name: string, nowMs: number): boolean {
    const digest = hash("sha1", name, "buffer");
    const [slot, fingerprint] = [digest.readUInt32LE(0) % CANDIDATES_MAX, digest.readInt32LE(4) | 1];
    if (this.fingerprints[slot] === fingerprint) return nowMs - this.heardMs[slot] >= CONFIRM_MS;
    this.fingerprints[slot] = fingerprint;
    this.heardMs[slot] = nowMs;
    return false;
  }
}
