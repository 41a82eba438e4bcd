/** All the cryptography that checking a log needs. Node's is in node-crypto.ts; a browser brings a library's. */
export interface CryptoProvider {
  /** Of the parts, joined. */
  sha256(...parts: Uint8Array[]): Uint8Array;
  hmacSha256(key: Uint8Array, message: Uint8Array): Uint8Array;
  /** As in RFC 8032. False, and no error, for a key or signature that is malformed. */
  verifyEd25519(signature: Uint8Array, message: Uint8Array, publicKey: Uint8Array): boolean;
}
