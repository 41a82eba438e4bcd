// Ed25519 keys as c2sp.org/signed-note names and encodes them. node:crypto does the curve, since it loads at once.

import { createHash, createPrivateKey, createPublicKey, type KeyObject } from "node:crypto";
import { UsageError } from "../base/errors.ts";

export interface Signer {
  name: string;
  /** The 32-byte private key of RFC 8032. */
  seed: Uint8Array;
}

export interface Verifier {
  name: string;
  /** The four bytes that open each of this key's signatures. */
  id: Buffer;
  publicKey: KeyObject;
  /** `name+id+base64`, the form that people pass around. */
  key: string;
}

const ed25519Type = 1;
const cosignatureType = 4;
/** The PKCS #8 wrapping of RFC 8410: node:crypto takes no bare seed. */
const seedPrefix = Buffer.from("302e020100300506032b657004220420", "hex");

export function isKeyName(name: string): boolean {
  return /^[^\p{White_Space}\p{Cc}\p{Cs}+]+$/u.test(name);
}

export function privateKey(signer: Signer): KeyObject {
  return createPrivateKey({ key: Buffer.concat([seedPrefix, signer.seed]), format: "der", type: "pkcs8" });
}

function verifier(name: string, publicKey: KeyObject, type: number = ed25519Type): Verifier {
  const typed = Buffer.of(type, ...Buffer.from(publicKey.export({ format: "jwk" }).x!, "base64url"));
  const id = createHash("sha256").update(`${name}\n`).update(typed).digest().subarray(0, 4);
  return { name, id, publicKey, key: `${name}+${id.toString("hex")}+${typed.toString("base64")}` };
}

/** The same key as a witness's, which c2sp.org/tlog-cosignature gives another id. */
export function asCosigner({ name, publicKey }: Verifier): Verifier {
  return verifier(name, publicKey, cosignatureType);
}

export function verifierOf(signer: Signer): Verifier {
  if (!isKeyName(signer.name)) throw new UsageError("A signing key needs a name with no space and no plus sign.");
  return verifier(signer.name, createPublicKey(privateKey(signer)));
}

/** The signer's public key, as `orix key` prints it. */
export function verifierKey(signer: Signer): string {
  return verifierOf(signer).key;
}

export function parseVerifierKey(key: string): Verifier {
  const [, name, encoded] = /^([^+]+)\+[0-9a-f]{8}\+([A-Za-z0-9+/]{44})$/.exec(key.trim()) ?? [];
  if (name && isKeyName(name)) {
    const x = Buffer.from(encoded, "base64").toString("base64url", 1);
    const parsed = verifier(name, createPublicKey({ key: { kty: "OKP", crv: "Ed25519", x }, format: "jwk" }));
    if (parsed.key === key.trim()) return parsed;
  }
  // The text is not repeated: it could be a secret, pasted by mistake.
  throw new UsageError(
    'A public key is mistyped or cut short. Give the whole line that "orix key" prints on the signer\'s machine: NAME+ID+KEY.',
  );
}
