// One replay of one log, which feeds the sinks of any number of projections, and can go on when the log has grown.

import { Reader } from "../../base/cbor-reader.ts";
import { heartbeat } from "../../base/rpc.ts";
import { FrameBuffer, LogCursor } from "../../log/cursor.ts";
import { LogFault } from "../../log/fault.ts";
import { memoryBytesMax } from "../../log/node/memory.ts";
import { noteBase, noteFrame, type Span } from "../../log/timeline.ts";
import { type BaseFrame, type Frame, readFrame } from "../../world/frame.ts";
import type { InputView } from "../../world/inputs.ts";
import type { Kernel } from "../../world/kernel.ts";
import { kernels, loadBundle } from "../source/segments.ts";
import { PAGE_FRAMES } from "./limits.ts";
import type { ListedLog } from "./logs.ts";
import type { Projection, ProjectionSink, StartPoint } from "./projection.ts";

interface Subscriber {
  projection: Projection;
  sink: ProjectionSink;
  /** It is shown no frame before this. */
  startFrame: number;
  isStepping: boolean;
}

const buffer = new FrameBuffer();
const kernelOf = (digest: Uint8Array): Kernel | undefined => kernels.find(digest);

async function loadKernel({ source }: ListedLog, { packDigest, number }: BaseFrame): Promise<Kernel> {
  const known = kernelOf(packDigest);
  if (known) return known;
  const bundle = await loadBundle(source, packDigest);
  if (!bundle) throw new LogFault(number, "its pack is missing or damaged");
  return kernels.of(bundle);
}

/** The time is not known, and a later clock input will change the labels. */
export const isUndated = ({ offsetMs, highestMs }: Span): boolean => offsetMs === undefined && highestMs === undefined;

export class SharedReplay {
  subscribers: Subscriber[];
  /** Where a rewind goes back to: the latest base record that knows the time, or else where it started. */
  start: StartPoint = { frame: 0 };
  /** The frame that it takes next. */
  next = 0;
  private cursor: LogCursor | undefined;
  /** These outlast a rewind, so that the second pass knows the times. They cover the frames before `spansEnd`. */
  private readonly spans: Span[] = [];
  private spansEnd = 0;

  constructor(sinks: [Projection, ProjectionSink][]) {
    this.subscribers = sinks.map(([projection, sink]) => ({ projection, sink, startFrame: 0, isStepping: false }));
  }

  /** Goes to the earliest of its sinks' start points. */
  private async open(log: ListedLog): Promise<void> {
    for (const [i, subscriber] of this.subscribers.entries()) {
      const start = await subscriber.sink.startPoint(log);
      subscriber.startFrame = start.frame;
      if (i === 0 || start.frame < this.start.frame) this.start = start;
    }
    const base = this.start.snapshot?.base;
    if (base) await loadKernel(log, base).then(() => noteBase(this.spans, base));
    this.restart(this.start);
  }

  private restart({ frame, state, snapshot }: StartPoint): LogCursor {
    this.dispose();
    this.next = frame;
    const { spans } = this;
    this.cursor = new LogCursor({ kernelOf, state, snapshot, spans, buffer, bytesMax: memoryBytesMax() });
    return this.cursor;
  }

  /** While taking frame `number`, it has found that the frames from `first` on must be projected again. */
  private rewind(first: number, number: number): void {
    for (const { sink } of this.subscribers) sink.rewind(number < sink.from ? sink.from : first);
    this.restart(this.start);
  }

  /** Gives the frame from which times have changed, if any have. */
  private noteTimes(frame: Frame, inputs: InputView): number | undefined {
    const { spans } = this;
    if (frame.number < this.spansEnd) return undefined;
    this.spansEnd = frame.number + 1;
    const wasUndated = spans.length > 0 && isUndated(spans.at(-1)!);
    const first = wasUndated ? spans[spans.findLastIndex((span) => !isUndated(span)) + 1] : undefined;
    noteFrame(spans, frame, inputs);
    return first && !isUndated(first) ? first.frame : undefined;
  }

  /** Each segment gets a new world, so that a snapshot's bytes do not depend on where the replay started. */
  private enterSegment(base: BaseFrame): void {
    if (base.number === this.start.frame) return;
    const start = { frame: base.number, state: this.cursor!.world.state() };
    const cursor = this.restart(start);
    cursor.decode(base);
    cursor.replay();
    this.next++;
    if (this.next < this.spansEnd || this.spans.at(-1)!.offsetMs === undefined) return;
    this.start = start;
    this.spans.splice(0, this.spans.length - 1);
  }

  private readonly afterInput = (input: InputView): void => {
    for (const { sink, isStepping } of this.subscribers) {
      input.rewindValues();
      if (isStepping) sink.afterInput(input, this.cursor!);
    }
  };

  /** Says whether it took the frame, as opposed to rewinding. */
  private push(frame: Frame): boolean {
    const { subscribers } = this;
    const cursor = this.cursor!;
    const { number } = frame;
    for (const { sink, startFrame } of subscribers) if (number >= startFrame) sink.beforeFrame?.(frame, cursor);
    const changed = this.noteTimes(frame, cursor.decode(frame));
    if (changed !== undefined && subscribers.some(({ sink }) => number >= sink.from)) {
      this.rewind(changed, number);
      return false;
    }
    let isStepping = false;
    for (const each of subscribers) {
      each.isStepping = number >= each.startFrame && each.sink.needsSteps(cursor);
      isStepping ||= each.isStepping;
    }
    cursor.replay(isStepping ? this.afterInput : undefined);
    this.next++;
    if (frame.kind === "base") this.enterSegment(frame);
    for (const { sink, startFrame } of subscribers) {
      if (number < startFrame || sink.afterFrame(this.cursor!)) continue;
      this.rewind(number, number);
      return false;
    }
    return true;
  }

  private get mustPause(): boolean {
    const { subscribers, next } = this;
    if (!subscribers.some(({ projection }) => projection.isFull)) return false;
    return this.cursor!.isSettled && subscribers.every(({ sink }) => next > sink.from);
  }

  /** Replays to the log's end, or until a batch is full. At the end, only the sinks that are worth keeping stay. */
  async advance(log: ListedLog): Promise<void> {
    if (!this.cursor) await this.open(log);
    let reader = new Reader(new Uint8Array());
    while (this.next < log.end) {
      if (reader.at === reader.source.length)
        reader = new Reader(await log.source.frames(this.next, Math.min(log.end, this.next + PAGE_FRAMES)));
      const frame = reader.source.length > 0 ? readFrame(reader) : undefined;
      if (frame?.number !== this.next) throw new LogFault(this.next, "the store has lost it");
      heartbeat();
      if (frame.kind === "base") {
        const { schema } = (await loadKernel(log, frame)).program;
        for (const { sink, startFrame } of this.subscribers)
          if (frame.number >= startFrame) await sink.openSegment?.(schema);
      }
      if (!this.push(frame)) reader.at = reader.source.length;
      else if (this.mustPause) break;
    }
    const cached: Subscriber[] = [];
    for (const each of this.subscribers)
      if ((await each.sink.pause(log, this.cursor!)) || this.next < log.end) cached.push(each);
    if (cached.length < this.subscribers.length) this.subscribers = cached;
  }

  dispose(): void {
    this.cursor?.dispose();
  }
}
