// What a hub and a receiver say to each other in a roll-out. The hub orders, and the receiver answers each order with
// a report of where it stands. Any of them may be lost, repeated or replayed. firmware-sim/c/orix_update.c has the
// same layouts, in 32-bit little-endian words.

import { SEAL_BYTES } from "../pack/release.ts";

/** Of the control messages that carry them. */
export const UPDATE_SUBJECT = "update";

const TYPES = ["ask", "offer", "chunk", "keep", "revert"] as const;
/** From "reverted" on, the receiver runs the pack that it had before. "untrusted" is only ever an answer. */
export const STAGES = [
  "none",
  "loading",
  "trial",
  "kept",
  "reverted",
  "trapped",
  "unconfirmed",
  "unfit",
  "untrusted",
] as const;
export type UpdateStage = (typeof STAGES)[number];
/** What a receiver is sent: a bundle, as devices or as gateways run it, or a module with its way in and out. */
export const FORMS = ["bundle", "gateway", "module"] as const;

const OFFER_BYTES = 4 + SEAL_BYTES + 40;
const REPORT_BYTES = 92;
const REPORT_VERSION = 1;

export interface UpdateOffer {
  type: "offer";
  seal: Uint8Array;
  /** How long the receiver waits for a "keep" before it falls back. */
  deadlineMs: number;
  /** The image's length and SHA-256. */
  bytes: number;
  image: Uint8Array;
}

export type UpdateOrder =
  | UpdateOffer
  | { type: "chunk"; number: number; offset: number; data: Uint8Array }
  | { type: "ask" | "keep" | "revert"; number: number };

export interface UpdateReport {
  form: (typeof FORMS)[number];
  stage: UpdateStage;
  /** The release that the stage is of. No older one is taken. */
  number: number;
  /** The next chunk that it wants. */
  offset: number;
  chunkBytes: number;
  /** The length of its log. A device that cannot tell gives 0 if none of its frames waits, and else 2^32 - 1. */
  frames: number;
  pack: Uint8Array;
  /** The pack by whose numbers its firmware names inputs and fields. */
  firmware: Uint8Array;
}

export function words(...numbers: number[]): Uint8Array {
  return new Uint8Array(Uint32Array.from(numbers).buffer);
}

export function writeOrder(order: UpdateOrder): Uint8Array {
  const type = 1 + TYPES.indexOf(order.type);
  if (order.type === "chunk") return Buffer.concat([words(type, order.number, order.offset), order.data]);
  if (order.type !== "offer") return words(type, order.number);
  return Buffer.concat([words(type), order.seal, words(order.deadlineMs, order.bytes), order.image]);
}

/** Undefined for what a later version may add. */
export function readOrder(bytes: Uint8Array): UpdateOrder | undefined {
  const body = Buffer.from(bytes);
  if (body.length < 8) return undefined;
  const [type, number] = [TYPES[body.readUInt32LE(0) - 1], body.readUInt32LE(4)];
  if (type === "chunk")
    return body.length > 12 ? { type, number, offset: body.readUInt32LE(8), data: body.subarray(12) } : undefined;
  if (type !== "offer") return type && { type, number };
  if (body.length !== OFFER_BYTES) return undefined;
  const [seal, rest] = [body.subarray(4, 4 + SEAL_BYTES), body.subarray(4 + SEAL_BYTES)];
  return { type, seal, deadlineMs: rest.readUInt32LE(0), bytes: rest.readUInt32LE(4), image: rest.subarray(8) };
}

export function writeReport({
  form,
  stage,
  number,
  offset,
  chunkBytes,
  frames,
  pack,
  firmware,
}: UpdateReport): Uint8Array {
  const head = words(REPORT_VERSION, FORMS.indexOf(form), STAGES.indexOf(stage), number, offset, chunkBytes, frames);
  return Buffer.concat([head, pack, firmware]);
}

export function readReport(bytes: Uint8Array): UpdateReport | undefined {
  const body = Buffer.from(bytes);
  if (body.length !== REPORT_BYTES || body.readUInt32LE(0) !== REPORT_VERSION) return undefined;
  const [form, stage, number, offset, chunkBytes, frames] = [1, 2, 3, 4, 5, 6].map((i) => body.readUInt32LE(4 * i));
  if (!FORMS[form] || !STAGES[stage] || !chunkBytes) return undefined;
  const digests = { pack: body.subarray(28, 60), firmware: body.subarray(60) };
  return { form: FORMS[form], stage: STAGES[stage], number, offset, chunkBytes, frames, ...digests };
}
