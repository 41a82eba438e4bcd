// How alarm records go from a gateway to its hub, over the control channel. The gateway sends them in the order of its
// store, and only the hub remembers how far it has come, so a hub that is new or restored gets what it lacks. The hub
// takes an offer only if it quotes its present `turn`, which makes a repeated or replayed offer harmless.

import { Malformed } from "../../../base/cbor-reader.ts";
import type { AlarmRecord } from "../../../store/alarms.ts";
import { parseOrNothing } from "../../../store/outbox.ts";

export const SUBJECT = "alarms";

/** The log is named as the gateway knows it. "" is the gateway itself. */
export type RecordKey = [log: string, id: string];

/** With no `turn`, it only asks for a receipt. */
export interface RecordsOffer {
  nonce: string;
  turn?: number;
  records?: AlarmRecord[];
  /** The record to go on after. Only the gateway reads it. */
  last?: RecordKey;
  /** All the gateway's site alarms that are on. After a restore of either end, records alone would not agree. */
  on?: RecordKey[];
}

export interface RecordsProgress {
  turn: number;
  last?: RecordKey;
}

export interface RecordsReceipt extends RecordsProgress {
  nonce: string;
  /** The offer is on disk. */
  isTaken: boolean;
}

export function encode(message: RecordsOffer | RecordsReceipt): Uint8Array {
  return Buffer.from(JSON.stringify({ version: 1, ...message }));
}

function isKey(key: unknown): boolean {
  return Array.isArray(key) && key.length === 2 && key.every((part) => typeof part === "string");
}

export function decode<Decoded extends RecordsOffer>(body: Uint8Array): Decoded {
  const message = parseOrNothing<Decoded & { version: number }>(Buffer.from(body).toString());
  const { version, nonce, records = [], last, on = [] } = message ?? {};
  const isValid = Array.isArray(records) && Array.isArray(on) && on.every(isKey) && (last === undefined || isKey(last));
  if (version === 1 && typeof nonce === "string" && isValid) return message!;
  throw new Malformed("it is no message about alarms, or one of a later version of orix");
}
