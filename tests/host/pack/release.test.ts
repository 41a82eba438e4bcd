import { createHash } from "node:crypto";
import { ed25519 } from "@noble/curves/ed25519.js";
import { expect, test } from "vitest";
import { OrixError } from "../../../host/base/errors.ts";
import { decodeRelease, encodeRelease, signRelease } from "../../../host/pack/release.ts";
import { fridgePack, signer } from "../../worlds.ts";

const bundle = await fridgePack();
const release = signRelease([bundle], 0x01020304, signer);
const bytes = encodeRelease(release);

test("a seal is the number, the two digests and their Ed25519 signature, as another library makes it", () => {
  const digests = [bundle.bytes, bundle.tiny].map((part) => createHash("sha256").update(part).digest());
  const statement = Buffer.concat([Buffer.of(4, 3, 2, 1), ...digests]);
  const signature = ed25519.sign(Buffer.concat([Buffer.from("orix release 1\0\0"), statement]), signer.seed);
  expect(Buffer.from(decodeRelease(bytes).sealed[0].seal)).toEqual(Buffer.concat([statement, signature]));
});

test("a release with any byte changed or cut off is refused, and so is a bare bundle", () => {
  for (let at = 0; at < bytes.length; at += at < 260 ? 1 : 997) {
    const changed = Uint8Array.from(bytes);
    changed[at] ^= 1;
    expect(() => decodeRelease(changed), `byte ${at}`).toThrow(OrixError);
    expect(() => decodeRelease(bytes.subarray(0, at))).toThrow(OrixError);
  }
  expect(() => decodeRelease(bundle.bytes)).toThrow(/not a signed release. Make one with "orix release sign/);
});
