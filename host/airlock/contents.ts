// What `vault.age` holds. Anyone can encrypt to a public key, so the contents carry an HMAC under a key that only
// the identity gives.

import { createHmac, hkdfSync, timingSafeEqual } from "node:crypto";
import { OrixError } from "../base/errors.ts";
import { decrypt, encrypt } from "./age.ts";
import type { Anchor } from "./audit.ts";
import { format } from "./public.ts";

export interface Version {
  version: number;
  time: string;
  value: string;
}

export interface StoredSecret {
  /** The highest version ever set, so that a removed version's number is not used again. */
  last: number;
  versions: Version[];
}

export interface Contents {
  secrets: Map<string, StoredSecret>;
  /** The current one first. */
  publicKeys: string[];
  /** The signed notes in which each former key named the next. */
  handovers?: string[];
  /** The last version of each device's key that was revoked, so that another hub's vault cannot bring it back. */
  revoked?: Record<string, number>;
  audit: Anchor;
}

function header(body: string, identity: string): string {
  const key = Buffer.from(hkdfSync("sha256", identity, "", "orix-airlock vault", 32));
  return `${JSON.stringify({ format, mac: createHmac("sha256", key).update(body).digest("hex") })}\n`;
}

export function sealContents(contents: Contents, identity: string): Promise<Buffer> {
  const body = `${JSON.stringify({ ...contents, secrets: Object.fromEntries(contents.secrets) })}\n`;
  return encrypt(header(body, identity) + body, { identity });
}

function authenticate(path: string, text: string, identity: string): Contents {
  const stated = /^\{"format":(\d{1,9}),/.exec(text)?.[1];
  if (stated && Number(stated) !== format) {
    throw new OrixError(`${path} has format ${stated}, and this orix reads format ${format}. Upgrade orix.`);
  }
  const bodyAt = text.indexOf("\n") + 1;
  const body = text.slice(bodyAt);
  const found = Buffer.from(text.slice(0, bodyAt));
  const expected = Buffer.from(header(body, identity));
  if (found.length !== expected.length || !timingSafeEqual(found, expected)) {
    throw new OrixError(`${path} was not written by the holder of its identity. Restore its folder from a backup.`);
  }
  const stored = JSON.parse(body);
  return { ...stored, secrets: new Map(Object.entries(stored.secrets)) };
}

export async function openContents(
  path: string,
  file: Uint8Array,
  identities: string[],
): Promise<{ contents: Contents; identity: string } | undefined> {
  for (const identity of identities) {
    const text = await decrypt(file, { identity });
    if (text !== undefined) return { contents: authenticate(path, text, identity), identity };
  }
  return undefined;
}
