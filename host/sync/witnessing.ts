// What a gateway and its witness say to each other. It follows c2sp.org/tlog-witness, over MQTT, and adds the new
// leaves, so that the witness can check each head as well as the tree.

import { timingSafeEqual } from "node:crypto";
import { Malformed, Reader } from "../base/cbor-reader.ts";
import { readHashes } from "../log/file/items.ts";
import { encodeCbor } from "../pack/cbor.ts";
import { TAG_BYTES } from "../world/abi.ts";
import { HANDOVERS_MAX, WITNESS_LEAVES_MAX } from "./limits.ts";
import { macOf } from "./message.ts";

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

function tagged(items: unknown[], key: Uint8Array, ...context: Uint8Array[]): Uint8Array {
  const body = encodeCbor(items);
  return Buffer.concat([body, macOf(key, ...context, body)]);
}

/** Nothing is parsed until its tag has been checked. */
function opened(payload: Uint8Array, key: Uint8Array, ...context: Uint8Array[]): Reader | undefined {
  const body = payload.subarray(0, -TAG_BYTES);
  const isAuthentic = body.length > 0 && timingSafeEqual(payload.subarray(-TAG_BYTES), macOf(key, ...context, body));
  return isAuthentic ? new Reader(body) : undefined;
}

export function writeRequest(
  { oldSize, note, key, handovers, proof, leaves }: WitnessRequest,
  secret: Uint8Array,
): Uint8Array {
  return tagged([oldSize, note, key, handovers.slice(-HANDOVERS_MAX), proof, leaves], secret, REQUEST_LABEL);
}

export function readRequest(payload: Uint8Array, secret: Uint8Array): WitnessRequest {
  const reader = opened(payload, secret, REQUEST_LABEL);
  if (!reader) throw new Malformed("its tag is not under the gateway's key");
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
  return tagged([verdict, size, text], secret, REPLY_LABEL, request.subarray(-TAG_BYTES));
}

/** Undefined unless it is the witness's answer to this very request. */
export function readReply(payload: Uint8Array, secret: Uint8Array, request: Uint8Array): WitnessReply | undefined {
  const reader = opened(payload, secret, REPLY_LABEL, request.subarray(-TAG_BYTES));
  reader?.array(3);
  return reader && { verdict: reader.text() as WitnessReply["verdict"], size: reader.count(), text: reader.text() };
}
