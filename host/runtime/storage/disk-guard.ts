// Keeps a full disk from stopping the alarms. A site warns while there is still time, and a gateway holds a reserve
// inside its store. Once it is using that, it removes the oldest history that its hub has, and never any other.

import { repeat } from "../../base/retry.ts";
import { dropBefore, readAcknowledged, readBases } from "../../store/forwarding.ts";
import { addPadding, dropPadding, readSpareBytes } from "../../store/reserve.ts";
import type { Plugin, PluginContext } from "../plugin.ts";
import { RESERVE_BYTES, ROOM_CHECK_MS, SHORT_BYTES_MAX, SHORT_CLEARS_AT, SHORT_SHARE } from "./limits.ts";

const RULE = "disk";
const FULL_RULE = "disk_full";
const FULL_BYTES = 3 * RESERVE_BYTES;
const MIB = 2 ** 20;

export class DiskGuard implements Plugin {
  stop: (() => void) | undefined;
  private readonly context: PluginContext;

  constructor(context: PluginContext) {
    this.context = context;
  }

  start(): void {
    const { clock, disk, onNotice } = this.context;
    const onError = (error: unknown): void =>
      onNotice({ kind: "failure", cause: "store", subject: RULE, reason: `${error}` });
    if (disk) this.stop = repeat(clock, ROOM_CHECK_MS, () => this.check().catch(onError));
  }

  private async check(): Promise<void> {
    const { store, gateway, disk, upstream } = this.context;
    const { bytes, freeBytes } = disk!();
    const spareBytes = await readSpareBytes(store);
    const isFull = freeBytes + spareBytes < FULL_BYTES;
    for (const liveWorld of gateway.liveWorlds) liveWorld.isDiskFull = isFull;
    this.warn(freeBytes, Math.min(bytes * SHORT_SHARE, SHORT_BYTES_MAX));
    this.warnFull(freeBytes + spareBytes);
    if (spareBytes >= RESERVE_BYTES / 2) return;
    // With "join: history", the hub has all that it has acknowledged, from each log's start.
    if (isFull && upstream?.join === "history") await this.dropCopied();
    if (!isFull && gateway.liveWorlds.length) await this.reserve();
  }

  private warn(freeBytes: number, shortBytes: number): void {
    const { alarms } = this.context;
    const remedy = 'Make room, or set "retention": nothing is taken once the store cannot grow.';
    const message = `The disk has ${Math.floor(freeBytes / MIB)} MiB free. ${remedy}`;
    if (freeBytes < shortBytes) alarms.raise({ rule: RULE, message });
    if (freeBytes >= shortBytes * SHORT_CLEARS_AT) alarms.clear({ rule: RULE });
  }

  /** An alarm of its own, since `disk` may have been on for months by now. */
  private warnFull(roomBytes: number): void {
    const { alarms } = this.context;
    const message = `The disk is full, and the store has ${Math.floor(roomBytes / MIB)} MiB left. Make room now: without any, no reading is taken.`;
    if (roomBytes < FULL_BYTES) alarms.raise({ rule: FULL_RULE, message });
    if (roomBytes >= FULL_BYTES * SHORT_CLEARS_AT) alarms.clear({ rule: FULL_RULE });
  }

  /** A little at a time, since the write-ahead log grows to the largest commit. */
  private async reserve(): Promise<void> {
    for (let position = 0; position < RESERVE_BYTES / MIB; position++)
      await this.context.committer.write(addPadding(position, MIB));
    await this.context.committer.write(dropPadding());
  }

  /** Each log gives up its oldest segment in turn. Two stay, as under retention. */
  private async dropCopied(): Promise<void> {
    const { store, onNotice } = this.context;
    const reason = "the disk is full, so its oldest segment is removed. The hub has it.";
    for (let hasDropped = true; hasDropped && (await readSpareBytes(store)) < RESERVE_BYTES; ) {
      hasDropped = false;
      for (const record of await store.logs()) {
        const [second] = (await readBases(store, record)).slice(1, -1);
        if (!second || second.number > (await readAcknowledged(store, record))) continue;
        await this.context.committer.write(...dropBefore(record, second.number));
        onNotice({ kind: "advice", cause: "made-room", subject: record.device, reason });
        hasDropped = true;
      }
    }
  }
}
