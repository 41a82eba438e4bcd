// A witness's line on a checkpoint, as in c2sp.org/tlog-cosignature, and the note in which a key names its successor.

import { sign, verify } from "node:crypto";
import { asCosigner, parseVerifierKey, privateKey, verifierOf } from "../../airlock/verifier.ts";
import { OrixError } from "../../base/errors.ts";
import { openNote, type Signer, signNote, splitNote } from "./note.ts";

const timeBytes = 8;
const HANDOVER = "orix key change\n";

function cosigned(text: string, time: Buffer): Buffer {
  return Buffer.from(`cosignature/v1\ntime ${time.readBigUInt64BE()}\n${text}`);
}

/** The line to add to the note. */
export function cosign(note: string, witness: Signer, utcMs: number): string {
  const time = Buffer.alloc(timeBytes);
  time.writeBigUInt64BE(BigInt(Math.floor(utcMs / 1000)));
  const signature = sign(null, cosigned(splitNote(note).text, time), privateKey(witness));
  return `— ${witness.name} ${Buffer.concat([asCosigner(verifierOf(witness)).id, time, signature]).toString("base64")}\n`;
}

/** When the witness with this key, as `orix key` prints it, cosigned the note; undefined if it did not. */
export function cosignedAtMs(note: string, witnessKey: string): number | undefined {
  const witness = asCosigner(parseVerifierKey(witnessKey));
  const { text, signatures } = splitNote(note);
  const line = signatures.find(({ name, id }) => name === witness.name && id.equals(witness.id));
  if (!line || line.bytes.length <= timeBytes) return undefined;
  const time = line.bytes.subarray(0, timeBytes);
  const isSound = verify(null, cosigned(text, time), witness.publicKey, line.bytes.subarray(timeBytes));
  return isSound ? 1000 * Number(time.readBigUInt64BE()) : undefined;
}

export function handOver(former: Signer, key: string): string {
  return signNote(`${HANDOVER}${key}\n`, former);
}

/** The latest successor of `key`. The notes are in their order. */
export function followHandovers(key: string, notes: string[]): string {
  for (const note of notes) {
    try {
      const { text } = openNote(note, [key]);
      if (text.startsWith(HANDOVER)) key = parseVerifierKey(text.slice(HANDOVER.length)).key;
    } catch (error) {
      // It is from before that key's time.
      if (!(error instanceof OrixError)) throw error;
    }
  }
  return key;
}
