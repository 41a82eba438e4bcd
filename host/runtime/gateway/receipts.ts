// Tells a message that is delivered again, because its acknowledgement was lost, from one that was never committed.
// Both are marked as duplicates, but only the first has a receipt: its packet id and checksum, saved in its commit.

import { createHmac } from "node:crypto";
import { AppendLog } from "../../store/append-log.ts";
import type { Sql, Write } from "../../store/driver.ts";
import type { Delivery } from "../../sync/link.ts";
import { RECEIPTS_MAX } from "../limits.ts";

/** FNV-1a. For so few bytes, the call to zlib's CRC would take longer than this does. */
function checksumOf(topic: string, payload: Uint8Array): number {
  let sum = 0x811c9dc5 | 0;
  for (let i = 0; i < topic.length; i++) sum = Math.imul(sum ^ topic.charCodeAt(i), 0x01000193);
  for (let i = 0; i < payload.length; i++) sum = Math.imul(sum ^ payload[i], 0x01000193);
  return sum >>> 0;
}

export class Receipts {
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
  isNew({ topic, payload, packetId, isDuplicate }: Delivery): boolean {
    if (packetId === 0) return true;
    const content = this.key ? createHmac("sha256", this.key).update(payload).digest() : payload;
    const receipt = packetId * 2 ** 32 + checksumOf(topic, content);
    const isKnown = isDuplicate && this.ring.includes(receipt);
    if (!isKnown) this.add(receipt);
    return !isKnown;
  }

  cut(): Write[] {
    const isWhole = this.appendLog.isLong || this.isDamaged;
    const first = Math.max(isWhole ? 0 : this.saved, this.next - RECEIPTS_MAX);
    const receipts = new Float64Array(this.next - first);
    for (let i = 0; i < receipts.length; i++) receipts[i] = this.ring[(first + i) % RECEIPTS_MAX];
    this.saved = this.next;
    this.isDamaged = false;
    return this.appendLog[isWhole ? "replace" : "append"](new Uint8Array(receipts.buffer));
  }
}
