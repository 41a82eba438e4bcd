// A copy of one log that runs: each frame is decoded and replayed before it is kept.

import { hex, sameBytes } from "../base/bytes.ts";
import { Reader } from "../base/cbor-reader.ts";
import { OrixError } from "../base/errors.ts";
import { LOG_START } from "../log/chain.ts";
import { FrameBuffer, LogCursor } from "../log/cursor.ts";
import { LogFault } from "../log/fault.ts";
import type { Kernels } from "../log/replay/replay.ts";
import { dropPastSpans } from "../log/timeline.ts";
import { framePages, type LogId, type LogRecord, type Store, type StoredBase } from "../store/store.ts";
import { type Frame, readFrame } from "../world/frame.ts";
import type { World } from "../world/world.ts";
import type { CheckedFrame } from "./frames.ts";

/** A hub has a replica for each sender, and reads one at a time. */
const buffer = new FrameBuffer();

export class MissingPack extends OrixError {
  readonly digest: Uint8Array;

  constructor(digest: Uint8Array) {
    super(`its pack, ${hex(digest)}, is not installed on this hub`);
    this.digest = digest;
  }
}

export class Replica {
  readonly record: LogRecord;
  head: Uint8Array = LOG_START.head;
  /** The stored states that `catchUp` found damaged, as they should be. */
  readonly rebuilt: StoredBase[] = [];
  private readonly kernels: Kernels;
  private cursor: LogCursor | undefined;

  constructor(record: LogRecord, kernels: Kernels) {
    this.record = record;
    this.kernels = kernels;
  }

  /** Replays the stored log `source` up to this one's length, from the last base record whose state is sound. */
  async catchUp(store: Store, source: LogId): Promise<void> {
    const end = this.record.frames;
    let fault: unknown = new LogFault(end, "the store has no base record before it");
    for (let base = await store.baseBefore(source, end); base; base = await store.baseBefore(source, base.number)) {
      try {
        return await this.replayFrom(store, source, base);
      } catch (error) {
        if (!(error instanceof LogFault) || error.frame !== base.number) throw error;
        fault = error;
        this.dispose();
      }
    }
    throw fault;
  }

  private async replayFrom(store: Store, source: LogId, base: StoredBase): Promise<void> {
    let next = base.number;
    for await (const page of framePages(store, source, base.number, this.record.frames)) {
      for (const { bytes, head } of page) {
        const frame = readFrame(new Reader(bytes));
        const { world } = this.check(frame, base.state);
        if (frame.kind === "base" && next > base.number)
          this.rebuilt.push({ number: next, pack: frame.packDigest, worldMs: frame.worldMs, state: world.state() });
        this.head = head;
        next++;
      }
    }
    if (next !== this.record.frames) throw new LogFault(next, "the store has lost it");
  }

  get world(): World | undefined {
    return this.cursor?.world;
  }

  private check(frame: Frame, state: Uint8Array | undefined): LogCursor {
    if (frame.kind === "base" && !this.kernels(frame.packDigest)) throw new MissingPack(frame.packDigest);
    const isStart = frame.kind === "base" && frame.cause === "start";
    this.cursor ??= new LogCursor({ kernelOf: this.kernels, state: isStart ? undefined : state, buffer });
    const { cursor } = this;
    dropPastSpans(cursor.spans);
    cursor.decode(frame);
    cursor.replay();
    if (cursor.isSettled) this.record.settled = frame.number + 1;
    return cursor;
  }

  /**
   * Takes the next frame. `state` is for a first frame that is not its log's first.
   * If it throws, the replica is unusable, and a new one must catch up.
   */
  append(frame: Frame, head: Uint8Array, state?: Uint8Array): CheckedFrame {
    if (frame.kind === "base" && this.cursor && !sameBytes(frame.previousHead, this.head)) {
      throw new LogFault(frame.number, "the frames before it are not those that it names");
    }
    const { world, spans } = this.check(frame, state);
    this.head = head;
    this.record.frames = frame.number + 1;
    const inputs = this.cursor!.inputs();
    return { frame, head, inputs, spans, world, state: frame.kind === "base" ? world.state() : undefined };
  }

  dispose(): void {
    this.cursor?.dispose();
    this.cursor = undefined;
  }
}
