// One checked replay of a segment, and the little of it that is kept: events, notes, clocks and thinned readings.

import { Replay } from "../../log/replay/replay.ts";
import { labelTime, offsetOf, type Span, spanOfEvent, spanOfInput } from "../../log/timeline.ts";
import { ABSENT, CELL_INTS, Header, Input } from "../../world/abi.ts";
import { endAt, entityAt, numberAt, symbolAt, wordAt, worldMsAt } from "../../world/cells.ts";
import type { Frame, RunFrame } from "../../world/frame.ts";
import { Names } from "../../world/names.ts";
import { describeEvent, type Event } from "../../world/state.ts";
import type { World } from "../../world/world.ts";
import type { Samples, Summary } from "../samples.ts";
import { framesOf, kernelOf, type Log, markOf, type Segment, spansOf, stateOf } from "../source/segments.ts";
import { type Track, Tracker } from "../tracks.ts";

export interface Logged {
  event: Event;
  atMs: number;
  foundMs: number;
}

/** What a survey says of the world as a whole. Times are UTC ms. */
export interface Times {
  startMs: number;
  endMs: number;
  /** The most that its clock showed, which is after `endMs` if the clock was set back. */
  latestMs: number;
  /** A backlog can be older than its segment. */
  earliestMs: number;
  /** The same, counting readings that were refused or have no number. */
  oldestMs: number;
  notePieces: { operands: string[]; atMs: number }[];
  /** Local time minus UTC, from each time on. */
  zones: { fromMs: number; offsetMs: number }[];
  /** The time before each boot, and that of the first reading or clock after it, which may be in a later segment. */
  boots: { fromMs: number; toMs?: number }[];
  resumedMs?: number;
  /** Where the frames of a boot that never learned the time have been placed. */
  untimed: { fromMs: number; toMs: number }[];
}

export interface Survey<Channel extends Samples = Summary> extends Times {
  segment: Segment;
  tracks: Map<string, Track<Channel>>;
  /** By entity, the rules whose alarms were raised when the segment began. */
  raised: Map<string, number[]>;
  events: Logged[];
}

/** Follows the inputs of a segment as they are replayed. */
export class Surveyor {
  private readonly survey: Survey<Samples>;
  private readonly spans: Span[];
  private readonly replay: Replay;
  private readonly names: Names;
  private readonly tracker: Tracker;
  private offsetMs = 0;
  private isDown = true;
  /** An entity's name and settings come in several inputs, and count when the last is in. */
  private changed: { entity: number; atMs: number } | undefined;

  /** `replay` has come as far as the segment. */
  constructor(names: Names, segment: Segment, spans: Span[], replay: Replay, only?: string[]) {
    this.replay = replay;
    this.spans = spans;
    this.names = names;
    this.tracker = new Tracker(segment.bundle.schema, this.names, only);
    const lists = { events: [], notePieces: [], zones: [], boots: [], untimed: [] };
    const { tracks, raised } = this.tracker;
    this.survey = { segment, startMs: 0, endMs: 0, latestMs: 0, earliestMs: 0, oldestMs: 0, tracks, raised, ...lists };
    if (segment.mark) this.open(replay.world, segment.base.number);
  }

  /** Whether another surveyor could take over from here. */
  get isAtRest(): boolean {
    return !this.changed && this.replay.isSettled && this.replay.world.isSealed;
  }

  private open(world: World, frame: number): void {
    this.offsetMs = offsetOf(spanOfInput(this.spans, frame, 0));
    this.survey.startMs = world.nowMs + this.offsetMs;
    this.tracker.open(world, this.offsetMs);
    if (world.word(Header.utcOffset) === ABSENT) return;
    this.survey.zones.push({ fromMs: this.survey.startMs, offsetMs: Number(world.word(Header.zoneOffset)) });
  }

  private settle(world: World): void {
    if (this.changed) this.tracker.meet(world, this.changed.entity, this.changed.atMs);
    this.changed = undefined;
  }

  private readonly take = (world: World, frame: number, cells: Int32Array, head: number): void => {
    const kind = symbolAt(cells, head);
    if (this.changed && (kind !== Input.set || entityAt(cells, head) !== this.changed.entity)) this.settle(world);
    if (kind === Input.reading) this.tracker.read(world, cells, head, this.offsetMs);
    else this.takeOther(frame, cells, head);
    if (this.isDown && (kind === Input.reading || kind === Input.clock))
      this.resume(worldMsAt(cells, head) + this.offsetMs);
  };

  private resume(atMs: number): void {
    for (const boot of this.survey.boots) boot.toMs ??= atMs;
    this.survey.resumedMs ??= atMs;
    this.isDown = false;
  }

  private takeOther(frame: number, cells: Int32Array, head: number): void {
    const kind = symbolAt(cells, head);
    const beforeMs = worldMsAt(cells, head) + this.offsetMs;
    this.survey.latestMs = Math.max(this.survey.latestMs, beforeMs);
    this.offsetMs = offsetOf(spanOfInput(this.spans, frame, head + 1));
    const atMs = worldMsAt(cells, head) + this.offsetMs;
    const { zones, boots, notePieces } = this.survey;
    if (kind === Input.spawn || kind === Input.set) this.changed = { entity: entityAt(cells, head), atMs };
    else if (kind === Input.clock) zones.push({ fromMs: atMs, offsetMs: numberAt(cells, head + 2 * CELL_INTS) });
    else if (kind === Input.boot) {
      boots.push({ fromMs: beforeMs });
      this.isDown = true;
    } else if (kind === Input.note) {
      const length = (endAt(cells, head) - head) / CELL_INTS - 1;
      const operands = Array.from({ length }, (_, i) => String(wordAt(cells, head + (i + 1) * CELL_INTS)));
      notePieces.push({ operands, atMs });
    }
  }

  private noteEvents(world: World, { number, events }: RunFrame): void {
    for (const event of events) {
      const span = spanOfEvent(this.spans, number, event.worldMs);
      const foundMs = event.worldMs + offsetOf(span);
      const described = describeEvent(world, this.names, event, (worldMs) => labelTime(span, worldMs));
      this.survey.events.push({ event: described, atMs: foundMs - event.lagMs, foundMs });
    }
  }

  /** Replays the next frame. */
  push(frame: Frame, cells: Int32Array): void {
    const { replay } = this;
    let changesEntities = false;
    for (let head = 0; head < cells.length; head = endAt(cells, head)) {
      changesEntities ||= symbolAt(cells, head) === Input.spawn || symbolAt(cells, head) === Input.set;
    }
    replay.push(frame.number, frame.bytes, cells, changesEntities ? this.take : undefined);
    const { world } = replay;
    if (!changesEntities) {
      for (let head = 0; head < cells.length; head = endAt(cells, head)) this.take(world, frame.number, cells, head);
    }
    if (frame.kind === "base") this.open(world, frame.number);
    else this.noteEvents(world, frame);
    this.survey.endMs = world.nowMs + this.offsetMs;
  }

  finish(): Survey<Samples> {
    const { spans, survey } = this;
    const { world } = this.replay;
    const { base, end } = survey.segment;
    this.settle(world);
    for (const [i, span] of spans.entries()) {
      if (span.offsetMs !== undefined || span.frame >= end) continue;
      const fromMs = Math.max(span.worldMs, base.worldMs) + offsetOf(span);
      const toMs = Math.min(spans[i + 1]?.worldMs ?? Infinity, world.nowMs) + offsetOf(span);
      if (toMs > fromMs) survey.untimed.push({ fromMs, toMs });
    }
    survey.latestMs = Math.max(survey.latestMs, survey.endMs);
    survey.earliestMs = Math.min(survey.startMs, this.tracker.earliestMs);
    survey.oldestMs = Math.min(survey.earliestMs, this.tracker.oldestMs);
    return survey;
  }
}

/** A replay that is ready for the segment's first frame. */
export async function replayOf(log: Log, segment: Segment): Promise<Replay> {
  const kernel = kernelOf(segment.bundle);
  if (!segment.mark) return new Replay(kernel, await stateOf(log, segment));
  const replay = new Replay(kernel);
  replay.resume(segment.base, (await markOf(log, segment)).world);
  return replay;
}

/** `replay` has come as far as the segment. `onBase` sees the world at its start. */
export async function follow(
  log: Log,
  segment: Segment,
  replay: Replay,
  { only, onBase }: { only?: string[]; onBase?: () => void },
): Promise<Survey<Samples>> {
  const surveyor = new Surveyor(new Names(log.name), segment, await spansOf(log, segment), replay, only);
  for (const [frame, cells] of await framesOf(log, segment)) {
    surveyor.push(frame, cells);
    if (frame.kind === "base") onBase?.();
  }
  return surveyor.finish();
}

/** With `only`, it may lack the tracks of other entities. */
export async function surveyOf(log: Log, segment: Segment, only?: string[]): Promise<Survey<Samples>> {
  const replay = await replayOf(log, segment);
  return follow(log, segment, replay, { only }).finally(() => replay.world?.dispose());
}
