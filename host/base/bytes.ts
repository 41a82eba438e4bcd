// Digests, heads and keys are plain Uint8Arrays, which lack a Buffer's methods.

import { hash } from "node:crypto";

export function sha256(data: Uint8Array | string): Buffer {
  return hash("sha256", data, "buffer");
}

export function hex(bytes: Uint8Array): string {
  return Buffer.from(bytes).toString("hex");
}

export function sameBytes(a: Uint8Array, b: Uint8Array): boolean {
  return Buffer.compare(a, b) === 0;
}
