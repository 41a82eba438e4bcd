// Runs a segment's inputs through a world of its own, which can stop anywhere, even between two inputs.
// Its frames are thrown away: a survey has checked the log's, or the store did as they came.

import { type Span, spanOfInput } from "../../log/timeline.ts";
import { Header, Input } from "../../world/abi.ts";
import { endAt, symbolAt, worldMsAt } from "../../world/cells.ts";
import type { Frame } from "../../world/frame.ts";
import { BATCH_MAX } from "../../world/limits.ts";
import { type Opening, World } from "../../world/world.ts";
import type { Place } from "./locate.ts";
import { framesOf, kernelOf, type Log, markOf, type Segment, spansOf, stateOf } from "./segments.ts";

export function ticksOf(world: World): number {
  return Number(world.word(Header.ticks));
}

export class Player {
  readonly world: World;
  private readonly spans: Span[];
  private readonly frames: Iterator<[Frame, Int32Array]>;
  private frame: number;
  private cells: Int32Array = new Int32Array(0);
  private head = 0;

  constructor(world: World, frame: number, frames: Iterator<[Frame, Int32Array]>, spans: Span[]) {
    this.world = world;
    this.frame = frame;
    this.frames = frames;
    this.spans = spans;
  }

  /** Whether the segment has another input. */
  hasInput(): boolean {
    while (this.head === this.cells.length) {
      const { done, value } = this.frames.next();
      if (done) return false;
      [{ number: this.frame }, this.cells] = value;
      this.head = 0;
    }
    return true;
  }

  /** The span of the latest input taken. */
  get span(): Span {
    return spanOfInput(this.spans, this.frame, this.head);
  }

  /** Takes inputs until one for which `stops` is true, and says whether there was one. */
  playUntil(stops: (cells: Int32Array, head: number, frame: number) => boolean): boolean {
    while (this.hasInput()) {
      const { cells, head: start, frame } = this;
      while (this.head < cells.length && !stops(cells, this.head, frame)) this.head = endAt(cells, this.head);
      this.world.apply(cells.subarray(start, this.head));
      if (this.head < cells.length) return true;
    }
    return false;
  }

  /** The world time through which the log shows that timers fired, before the next input. */
  private closedMs(): number {
    return worldMsAt(this.cells, this.head) - (symbolAt(this.cells, this.head) === Input.advance ? 0 : 1);
  }

  /** Takes the inputs up to a place, and fires the timers due by then. */
  playTo({ worldMs, next }: Pick<Place, "worldMs" | "next">): void {
    const isStopped = this.playUntil(
      (cells, head, frame) => worldMsAt(cells, head) > worldMs || (frame === next?.frame && head === next.cell),
    );
    if (isStopped) this.advance(Math.min(worldMs, this.closedMs()));
  }

  playToTick(tick: number): void {
    while (ticksOf(this.world) < tick && this.step());
  }

  private advance(worldMs: number): void {
    if (worldMs >= this.world.nowMs) this.world.input(Input.advance, 0, worldMs);
  }

  /** Fires the timers of one instant, or else takes one input. False at the end of the segment. */
  step(): boolean {
    if (!this.hasInput()) return false;
    const dueMs = Math.max(this.world.nextWakeMs() ?? Number.POSITIVE_INFINITY, this.world.nowMs);
    if (dueMs <= this.closedMs()) this.advance(dueMs);
    else this.take();
    return true;
  }

  /** The next input, where there is one. */
  peek(): Int32Array {
    return this.cells.subarray(this.head, endAt(this.cells, this.head));
  }

  /** Takes the next input, and gives it as the kernel left it. */
  take(): Int32Array {
    const input = this.peek();
    this.head += input.length;
    this.world.apply(input);
    return input;
  }
}

async function openingOf(log: Log, segment: Segment): Promise<Opening | Uint8Array | undefined> {
  if (segment.mark) return (await markOf(log, segment)).world;
  const state = await stateOf(log, segment);
  return (
    state && { frames: 0, head: segment.base.previousHead, cause: "routine", lostReadings: 0, lostEvents: 0, state }
  );
}

/** Gives `job` a player at the start of the segment. Its world is gone afterwards. */
export async function play<Result>(log: Log, segment: Segment, job: (player: Player) => Result): Promise<Result> {
  const { base, bundle } = segment;
  const [spans, frames] = [await spansOf(log, segment), await framesOf(log, segment)];
  const opening = await openingOf(log, segment);
  // How frames are cut changes no state, and fewer of them are less work.
  const parameters = { ...base.parameters, batch: BATCH_MAX, quietMs: 0 };
  const world = new World(kernelOf(bundle), parameters, () => true, opening);
  try {
    return job(new Player(world, base.number, frames, spans));
  } finally {
    world.dispose();
  }
}
