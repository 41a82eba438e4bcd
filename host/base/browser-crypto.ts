// Takes the place of node-crypto.ts in a bundle for a browser, whose own cryptography is only asynchronous.

import { ed25519 } from "@noble/curves/ed25519.js";
import { hmac } from "@noble/hashes/hmac.js";
import { sha256 } from "@noble/hashes/sha2.js";
import { concatBytes } from "./bytes.ts";
import type * as node from "./node-crypto.ts";

export const sha256Joined: typeof node.sha256Joined = (...parts) => sha256(concatBytes(parts));
export const hmacSha256: typeof node.hmacSha256 = (key, message) => hmac(sha256, key, message);
export const verifyEd25519: typeof node.verifyEd25519 = (signature, message, key) =>
  signature.length === 64 && key.length === 32 && ed25519.verify(signature, message, key, { zip215: false });
