// Keeps a full disk from stopping the alarms. A site warns while there is still time, and a gateway holds a reserve
// inside its store. When it has to live on that, it removes the oldest history that its hub has, and never any other.

import type { Write } from "../store/driver.ts";
import { dropBefore, readAcknowledged, readBases } from "../store/forwarding.ts";
import { readAlarms } from "../store/outbox.ts";
import { addBallast, dropBallast, readSpareBytes } from "../store/reserve.ts";
import type { Store } from "../store/store.ts";
import type { Clock } from "../sync/link.ts";
import { emptyCommit } from "./committer.ts";
import type { Gateway } from "./gateway/gateway.ts";
import { RESERVE_BYTES, ROOM_CHECK_MS, SHORT_BYTES_MAX, SHORT_CLEARS_AT, SHORT_SHARE } from "./limits.ts";
import type { OnNotice } from "./notice.ts";
import { type EventItem, siteEvent } from "./outbox/items.ts";

const RULE = "disk";
const MIB = 2 ** 20;

export interface Disk {
  bytes: number;
  freeBytes: number;
}

export interface DiskGuardParts {
  name: string;
  store: Store;
  clock: Clock;
  gateway: Gateway;
  disk(): Disk;
  /** A hub has all that it has acknowledged, from each log's start. */
  isCopied: boolean;
  onNotice: OnNotice;
}

export class DiskGuard {
  /** Neither the disk nor the store has much more room than the reserve. */
  isFull = false;
  private readonly parts: DiskGuardParts;
  private cancel: (() => void) | undefined;

  constructor(parts: DiskGuardParts) {
    this.parts = parts;
    this.wait();
  }

  stop(): void {
    this.cancel?.();
    this.cancel = undefined;
  }

  private wait(): void {
    const { clock, onNotice } = this.parts;
    this.cancel = clock.after(ROOM_CHECK_MS, async () => {
      await this.check().catch((error) =>
        onNotice({ kind: "failure", cause: "store", subject: RULE, reason: `${error}` }),
      );
      if (this.cancel) this.wait();
    });
  }

  private async check(): Promise<void> {
    const { store, gateway, disk, isCopied } = this.parts;
    const { bytes, freeBytes } = disk();
    const spareBytes = await readSpareBytes(store);
    this.isFull = freeBytes + spareBytes < 3 * RESERVE_BYTES;
    await this.warn(freeBytes, Math.min(bytes * SHORT_SHARE, SHORT_BYTES_MAX));
    if (spareBytes >= RESERVE_BYTES / 2) return;
    if (this.isFull && isCopied) await this.dropCopied();
    if (!this.isFull && gateway.liveWorlds.length) await this.reserve();
  }

  private async commit(...writes: Write[]): Promise<void> {
    this.parts.gateway.keep({ ...emptyCommit(), writes });
    await this.parts.gateway.flush();
  }

  private async warn(freeBytes: number, shortBytes: number): Promise<void> {
    const { name, store, clock, gateway, onNotice } = this.parts;
    const was = (await readAlarms<EventItem>(store, name)).some(({ entity, rule }) => entity === name && rule === RULE);
    const is = freeBytes < shortBytes * (was ? SHORT_CLEARS_AT : 1);
    const message = `The disk has ${Math.floor(freeBytes / MIB)} MiB free`;
    const remedy = 'Make room, or set "retention": nothing is taken once the store cannot grow.';
    if (is) onNotice({ kind: "advice", cause: RULE, subject: name, reason: `${message}. ${remedy}` });
    if (is === was) return;
    gateway.keep({
      ...emptyCommit(),
      items: [siteEvent(name, RULE, is ? "raised" : "cleared", message, clock.utcMs())],
    });
    await gateway.flush();
  }

  /** A little at a time, since the write-ahead log grows to the largest commit. */
  private async reserve(): Promise<void> {
    for (let position = 0; position < RESERVE_BYTES / MIB; position++) await this.commit(addBallast(position, MIB));
    await this.commit(dropBallast());
  }

  /** Each log gives up its oldest segment in turn. Two stay, as under retention. */
  private async dropCopied(): Promise<void> {
    const { store, onNotice } = this.parts;
    const reason = "the disk is full, so its oldest segment is removed. The hub has it.";
    for (let hasDropped = true; hasDropped && (await readSpareBytes(store)) < RESERVE_BYTES; ) {
      hasDropped = false;
      for (const record of await store.logs()) {
        const [second] = (await readBases(store, record)).slice(1, -1);
        if (!second || second.number > (await readAcknowledged(store, record))) continue;
        await this.commit(...dropBefore(record, second.number));
        onNotice({ kind: "advice", cause: "made-room", subject: record.device, reason });
        hasDropped = true;
      }
    }
  }
}
