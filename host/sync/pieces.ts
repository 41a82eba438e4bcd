// Splits a message that is too long for its link or broker, and joins the pieces. docs/format.md has the bytes.
// No piece can be authenticated before the last has come, so what waits is bounded for each sender and for all.

import { Malformed } from "../base/cbor-reader.ts";
import { isForwarded } from "./credentials.ts";
import { MESSAGE_BYTES_MAX, PIECE_OVERHEAD_BYTES, PIECED_BYTES_MAX, PIECES_WAITING_BYTES_MAX } from "./limits.ts";

/** A frame is a CBOR array, so a whole message starts at or above this. */
const ARRAY = 0x80;
const LAST_PIECE = 0x40;

/** The numbers go from 0 to 63, and then round from 1, so that 0 always starts a message. */
function numberOf(index: number): number {
  return index && 1 + ((index - 1) % (LAST_PIECE - 1));
}

/** Payloads of at most `bytesMax` each. What is short enough, or is a piece already, stays as it is. */
export function splitIntoPieces(message: Uint8Array, bytesMax: number): Uint8Array[] {
  if (message.length <= bytesMax || message[0] < ARRAY || bytesMax < 2) return [message];
  const step = bytesMax - 1;
  const count = Math.ceil(message.length / step);
  return Array.from({ length: count }, (_, index) => {
    const head = numberOf(index) | (index === count - 1 ? LAST_PIECE : 0);
    return Buffer.concat([Uint8Array.of(head), message.subarray(index * step, (index + 1) * step)]);
  });
}

/** A gateway's logs are named GATEWAY/LOG, and can hold a snapshot of a large world. */
function messageBytesMax(sender: string): number {
  return isForwarded(sender) ? MESSAGE_BYTES_MAX : PIECED_BYTES_MAX;
}

/** Whether more of the same message is to come. */
export function awaitsMore(sent: Uint8Array): boolean {
  return sent[0] < LAST_PIECE;
}

/**
 * Makes a function that takes what a sender sends, and gives each message once it is whole. It throws Malformed
 * for a piece that is of no use; the sender's resend makes up for that.
 */
export function pieceJoiner(
  bytesMaxOf = messageBytesMax,
): (sender: string, sent: Uint8Array) => Uint8Array | undefined {
  /** The sender that has been quiet for longest comes first. */
  const waiting = new Map<string, { pieces: Uint8Array[]; bytes: number }>();
  let waitingBytes = 0;
  function drop(sender: string): void {
    waitingBytes -= waiting.get(sender)?.bytes ?? 0;
    waiting.delete(sender);
  }
  return (sender, sent) => {
    if (!(sent[0] < ARRAY)) return sent;
    const number = sent[0] & ~LAST_PIECE;
    const part = (number > 0 && waiting.get(sender)) || { pieces: [], bytes: 0 };
    if (number !== numberOf(part.pieces.length)) throw new Malformed("it is a piece out of turn, or no message at all");
    drop(sender);
    part.bytes += sent.length + PIECE_OVERHEAD_BYTES;
    if (part.bytes > bytesMaxOf(sender)) throw new Malformed("its pieces make a longer message than any device sends");
    // A view would keep the whole of the socket's buffer alive.
    part.pieces.push(new Uint8Array(sent.subarray(1)));
    if (!awaitsMore(sent)) return Buffer.concat(part.pieces);
    waiting.set(sender, part);
    waitingBytes += part.bytes;
    while (waitingBytes > PIECES_WAITING_BYTES_MAX && waiting.size > 1) drop(waiting.keys().next().value!);
    return undefined;
  };
}
