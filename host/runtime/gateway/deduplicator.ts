// Drops a message that is delivered again because its acknowledgement was lost. One that was never committed has the
// DUP flag too, but only a committed one has a receipt here: its packet id and checksum, saved in its commit.
// Packet ids are used again, so a receipt counts only until a later message shows that its own was acknowledged.
//
// A receipt is a whole number. From a broker: 16 bits of packet id and 32 of checksum. From a sensor's own connection,
// where ids are not unique, it is negative: 13 bits of the topic's checksum, the packet id, and 24 bits of checksum.

import { createHmac } from "node:crypto";
import { AppendLog } from "../../store/append-log.ts";
import type { Sql, Write } from "../../store/driver.ts";
import type { Delivery } from "../../sync/link.ts";
import { RECEIPTS_MAX, RESTARTED_IDS_MAX } from "./limits.ts";

const ID_UNIT = 2 ** 32;
const TOPIC_UNIT = 2 ** 40;

/** FNV-1a. For so few bytes, the call to zlib's CRC would take longer than these do. */
function checksumOfTopic(topic: string): number {
  let sum = 0x811c9dc5 | 0;
  for (let i = 0; i < topic.length; i++) sum = Math.imul(sum ^ topic.charCodeAt(i), 0x01000193);
  return sum;
}

function checksumOf(sum: number, payload: Uint8Array): number {
  for (let i = 0; i < payload.length; i++) sum = Math.imul(sum ^ payload[i], 0x01000193);
  return sum >>> 0;
}

export class Deduplicator {
  private readonly appendLog = new AppendLog("receipts");
  private readonly ring = new Float64Array(RECEIPTS_MAX);
  /** Counts on for ever. */
  private next = 0;
  private saved = 0;
  private isDamaged = false;
  private readonly key: Uint8Array | undefined;

  /** With a group's key, checksums are keyed: a plain one would confirm a guess at an encrypted value. */
  constructor(groupKey?: Uint8Array) {
    this.key = groupKey && createHmac("sha256", groupKey).update("orix receipts").digest();
  }

  async open(store: Sql): Promise<void> {
    const { blobs, isWhole } = await this.appendLog.read(store);
    for (const blob of blobs) {
      for (const receipt of new Float64Array(Uint8Array.prototype.slice.call(blob).buffer)) this.add(receipt);
    }
    this.saved = this.next;
    this.isDamaged = !isWhole;
  }

  private add(receipt: number): void {
    this.ring[this.next++ % RECEIPTS_MAX] = receipt;
  }

  /** False if the message has been taken before. */
  isNew({ topic, payload, packetId, isDuplicate, isDirect }: Delivery): boolean {
    if (packetId === 0) return true;
    const content = this.key ? createHmac("sha256", this.key).update(payload).digest() : payload;
    const topicSum = checksumOfTopic(topic);
    const sum = checksumOf(topicSum, content);
    const plain = packetId * ID_UNIT + sum;
    const ofTopic = (topicSum & 0x1fff) * TOPIC_UNIT;
    const receipt = isDirect ? -(ofTopic + packetId * 2 ** 24 + (sum >>> 8)) : plain;
    if (isDuplicate) {
      // A sensor that counts from 1 in each connection can repeat only its latest message on a topic.
      const last = !isDirect
        ? this.latestIn(packetId * ID_UNIT, ID_UNIT, 1)
        : packetId <= RESTARTED_IDS_MAX
          ? this.latestIn(ofTopic, TOPIC_UNIT, -1)
          : this.latestIn(ofTopic + packetId * 2 ** 24, 2 ** 24, -1);
      // Version 0.1.0 saved every receipt in a broker's form.
      if (last === receipt || (isDirect && last === undefined && this.ring.includes(plain))) return false;
    }
    this.add(receipt);
    return true;
  }

  /** The latest receipt of this sign whose size is in the range. */
  private latestIn(least: number, length: number, sign: 1 | -1): number | undefined {
    for (let i = this.next - 1; i >= 0 && i >= this.next - RECEIPTS_MAX; i--) {
      const receipt = this.ring[i % RECEIPTS_MAX];
      if (sign * receipt >= least && sign * receipt < least + length) return receipt;
    }
    return undefined;
  }

  drain(): Write[] {
    const isWhole = this.appendLog.isLong || this.isDamaged;
    const first = Math.max(isWhole ? 0 : this.saved, this.next - RECEIPTS_MAX);
    const receipts = new Float64Array(this.next - first);
    for (let i = 0; i < receipts.length; i++) receipts[i] = this.ring[(first + i) % RECEIPTS_MAX];
    this.saved = this.next;
    this.isDamaged = false;
    return this.appendLog[isWhole ? "replace" : "append"](new Uint8Array(receipts.buffer));
  }
}
