// The longest payload that a broker takes. MQTT 5 lets it announce that. One that does not just closes the connection,
// so the size is also found by trial, as in path MTU discovery.

import { MESSAGE_BYTES, PAYLOAD_BYTES_SAFE, SIZE_FORGET_MS, SIZE_SUSPECT_MS } from "./limits.ts";

/** A PUBLISH packet's fixed header, topic length, packet id and property length, at their longest. */
const HEADER_BYTES = 10;

export class PacketSize {
  /** The Maximum Packet Size of the broker's last CONNACK. */
  announced: number | undefined;
  /** The longest payload that was sent lately on this connection. */
  private recent = { bytes: 0, atMs: 0 };
  /** The same for the connection before, at its end. */
  private suspectBytes = 0;
  private fatal = { bytes: Number.POSITIVE_INFINITY, atMs: 0 };

  onSent(bytes: number, nowMs: number): void {
    if (bytes >= this.recent.bytes || nowMs - this.recent.atMs > SIZE_SUSPECT_MS) this.recent = { bytes, atMs: nowMs };
  }

  /** True if a size is now to be avoided: the broker has said so, or two connections in a row have ended after one. */
  onClosed(isTooLarge: boolean, nowMs: number): boolean {
    const bytes = nowMs - this.recent.atMs > SIZE_SUSPECT_MS ? 0 : this.recent.bytes;
    const isFatal = bytes > 0 && (isTooLarge || this.suspectBytes > 0);
    if (isFatal) this.fatal = { bytes, atMs: nowMs };
    this.suspectBytes = bytes;
    this.recent = { bytes: 0, atMs: 0 };
    return isFatal;
  }

  /** Payloads of this length have ended connections. */
  fatalBytes(nowMs: number): number {
    return nowMs - this.fatal.atMs > SIZE_FORGET_MS ? Number.POSITIVE_INFINITY : this.fatal.bytes;
  }

  payloadBytesMax(topic: string, nowMs: number): number {
    const fatal = this.fatalBytes(nowMs);
    const tried = Number.isFinite(fatal) ? Math.max(Math.min(fatal >> 1, MESSAGE_BYTES), PAYLOAD_BYTES_SAFE) : fatal;
    return this.announced ? Math.min(tried, this.announced - HEADER_BYTES - Buffer.byteLength(topic)) : tried;
  }
}
