// What a gateway and its witness say to each other. It follows c2sp.org/tlog-witness, over MQTT, and adds the new
// leaves, so that the witness can check each head as well as the tree.

import { Malformed, Reader } from "../base/cbor-reader.ts";
import { readHashes } from "../log/file/items.ts";
import { encodeCbor } from "../pack/cbor.ts";
import { TAG_BYTES } from "../world/abi.ts";
import { HANDOVERS_MAX, WITNESS_LEAVES_MAX } from "./limits.ts";
import { withoutTag, withTag } from "./message.ts";

const REQUEST_LABEL = Buffer.from("W");
const REPLY_LABEL = Buffer.from("C");

export interface WitnessRequest {
  /** The size that the witness last cosigned, as far as the gateway knows. */
  oldSize: number;
  note: string;
  /** The key that signed it, and the notes that lead to that from each former key. */
  key: string;
  handovers: string[];
  proof: Uint8Array[];
  leaves: Uint8Array[];
}

export interface WitnessReply {
  /** size: it has cosigned another size than the request says. later: it lacks frames. */
  verdict: "cosigned" | "size" | "later" | "refused";
  size: number;
  /** The cosignature's line, or the reason for a refusal. */
  text: string;
}

export function writeRequest(request: WitnessRequest, secret: Uint8Array): Uint8Array {
  const { oldSize, note, key, handovers, proof, leaves } = request;
  const items = [oldSize, note, key, handovers.slice(-HANDOVERS_MAX), proof, leaves];
  return withTag(encodeCbor(items), secret, REQUEST_LABEL);
}

export function readRequest(payload: Uint8Array, secret: Uint8Array): WitnessRequest {
  const body = withoutTag(payload, secret, REQUEST_LABEL);
  if (!body) throw new Malformed("its tag is not under the gateway's key");
  const reader = new Reader(body);
  reader.array(6);
  return {
    oldSize: reader.count(),
    note: reader.text(),
    key: reader.text(),
    handovers: reader.list(HANDOVERS_MAX, () => reader.text()),
    proof: readHashes(reader),
    leaves: reader.list(WITNESS_LEAVES_MAX, () => reader.bytes()),
  };
}

export function writeReply({ verdict, size, text }: WitnessReply, secret: Uint8Array, request: Uint8Array): Uint8Array {
  return withTag(encodeCbor([verdict, size, text]), secret, REPLY_LABEL, request.subarray(-TAG_BYTES));
}

/** Undefined unless it is the witness's answer to this very request. */
export function readReply(payload: Uint8Array, secret: Uint8Array, request: Uint8Array): WitnessReply | undefined {
  const body = withoutTag(payload, secret, REPLY_LABEL, request.subarray(-TAG_BYTES));
  if (!body) return undefined;
  const reader = new Reader(body);
  reader.array(3);
  return { verdict: reader.text() as WitnessReply["verdict"], size: reader.count(), text: reader.text() };
}
