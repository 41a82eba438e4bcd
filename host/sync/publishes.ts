// Takes PUBLISH packets out of a broker's stream, and leaves all others to MQTT.js. Its own way for a message costs
// more than all the rest of a gateway's work on it, and cannot acknowledge after a group commit.

import type { Socket } from "node:net";
import { Duplex } from "node:stream";
import type { Delivery } from "./link.ts";

const PUBLISH = 3;
const PUBACK = 0x40;
const SUBSCRIPTION_ID = 0x0b;
const USER_PROPERTY = 0x26;
/** The payload format, the expiry and the topic alias. The other properties start with their length. */
const FIXED_PROPERTY_BYTES: Record<number, number> = { 1: 1, 2: 4, 35: 2 };

/** Where the variable-length number at `at` ends, and with it, what it counts. Past the end, if it is cut short. */
function skipCounted(bytes: Buffer, at: number, ends: { start: number; end: number }): void {
  let length = 0;
  let shift = 0;
  while (at < bytes.length && bytes[at] > 127 && shift < 21) {
    length |= (bytes[at++] & 127) << shift;
    shift += 7;
  }
  ends.start = at + 1;
  ends.end = at < bytes.length ? at + 1 + (length | (bytes[at] << shift)) : at + 1;
}

/** The first Subscription Identifier among a PUBLISH packet's properties (MQTT 5, section 3.3.2.3). */
function subscriptionIdOf(bytes: Buffer, at: number, end: number): number | undefined {
  while (at < end) {
    const property = bytes[at++];
    if (property === SUBSCRIPTION_ID) return bytes[at] < 128 ? bytes[at] : (bytes[at] & 127) | (bytes[at + 1] << 7);
    if (property === USER_PROPERTY) at += 2 + ((bytes[at] << 8) | bytes[at + 1]);
    at += FIXED_PROPERTY_BYTES[property] ?? 2 + ((bytes[at] << 8) | bytes[at + 1]);
  }
  return undefined;
}

export interface Split {
  /** For MQTT.js. */
  stream: Duplex;
  acknowledge(packetId: number): void;
}

/** Writes the acknowledgements of one commit together. */
export function acknowledger(stream: Duplex): (packetId: number) => void {
  const packetIds: number[] = [];
  function flush(): void {
    const bytes = Buffer.allocUnsafe(4 * packetIds.length);
    for (let i = 0; i < packetIds.length; i++) bytes.writeUInt32BE((PUBACK << 24) | (2 << 16) | packetIds[i], 4 * i);
    packetIds.length = 0;
    // Packet ids mean nothing on a later connection.
    if (stream.writable) stream.write(bytes);
  }
  return (packetId) => {
    if (packetIds.push(packetId) === 1) queueMicrotask(flush);
  };
}

function wrap(socket: Socket): Duplex {
  const stream = new Duplex({
    read(): void {},
    writev: (chunks, done) => void socket.write(Buffer.concat(chunks.map(({ chunk }) => chunk)), done),
    final: (done) => void socket.end(done),
    destroy(error, done): void {
      socket.destroy();
      done(error);
    },
  });
  socket.on("error", (error) => stream.destroy(error));
  // MQTT.js has yet to read the broker's last packet, which may say why.
  socket.on("close", () => setImmediate(() => stream.destroy()));
  return stream;
}

export function splitPublishes(socket: Socket, hasProperties: boolean, take: (delivery: Delivery) => void): Split {
  const stream = wrap(socket);
  const ends = { start: 0, end: 0 };
  let pieces: Buffer[] = [];
  let missing = 0;

  function readPublish(bytes: Buffer, flags: number, start: number, end: number): void {
    const qos = (flags >> 1) & 3;
    const topicEnd = start + 2 + ((bytes[start] << 8) | bytes[start + 1]);
    const packetId = qos && (bytes[topicEnd] << 8) | bytes[topicEnd + 1];
    ends.end = topicEnd + (qos && 2);
    if (hasProperties) skipCounted(bytes, ends.end, ends);
    if (ends.end > end) {
      stream.destroy(new Error("the broker sent a malformed message"));
      return;
    }
    const topic = bytes.toString("utf8", start + 2, topicEnd);
    const payload = new Uint8Array(bytes.buffer, bytes.byteOffset + ends.end, end - ends.end);
    const subscriptionId = hasProperties ? subscriptionIdOf(bytes, ends.start, ends.end) : undefined;
    take({
      topic,
      payload,
      qos,
      retained: (flags & 1) !== 0,
      isDuplicate: (flags & 8) !== 0,
      packetId,
      subscriptionId,
    });
  }

  socket.on("data", (chunk: Buffer) => {
    pieces.push(chunk);
    missing -= chunk.length;
    if (missing > 0) return;
    const bytes = pieces.length > 1 ? Buffer.concat(pieces) : chunk;
    let at = 0;
    for (missing = 0; at < bytes.length && !stream.destroyed; ) {
      skipCounted(bytes, at + 1, ends);
      const { start, end } = ends;
      missing = end - bytes.length;
      if (missing > 0) break;
      if (bytes[at] >> 4 === PUBLISH) readPublish(bytes, bytes[at], start, end);
      else stream.push(bytes.subarray(at, end));
      at = end;
    }
    pieces = at < bytes.length ? [bytes.subarray(at)] : [];
    missing = Math.max(missing, 0);
  });
  return { stream, acknowledge: acknowledger(stream) };
}
