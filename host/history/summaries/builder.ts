// Summarises a replay: it keeps the events, notes, clocks and readings of a run of frames.

import type { LogCursor } from "../../log/cursor.ts";
import { labelEvent, offsetOf, type Span, spanOfInput, type TimedEvent } from "../../log/timeline.ts";
import { ABSENT, Header, Input } from "../../world/abi.ts";
import { type InputView, kindSet } from "../../world/inputs.ts";
import type { Names } from "../../world/names.ts";
import type { World } from "../../world/world.ts";
import type { Samples } from "../samples.ts";
import { type EntityTrack, Tracker } from "../tracks.ts";

/** What a summary says of the world as a whole. Times are UTC ms. */
export interface ChunkTimes {
  startMs: number;
  endMs: number;
  /** The most that its clock showed, which is after `endMs` if the clock was set back. */
  latestMs: number;
  /** The time of its earliest value, which is before `startMs` if that came late. */
  earliestMs: number;
  /** As `earliestMs`, but counting readings that were refused or have no number. */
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

export interface ChunkSummary<Channel extends Samples = Samples> extends ChunkTimes {
  tracks: Map<string, EntityTrack<Channel>>;
  /** By entity, the rules whose alarms were raised when the segment began. */
  raised: Map<string, number[]>;
  events: TimedEvent[];
}

const ENTITY_CHANGES = kindSet(Input.spawn, Input.set);

export class SummaryBuilder {
  /** The clock's spans. Any list will do that covers these frames. */
  spans: Span[];
  private readonly summary: ChunkSummary;
  private readonly names: Names;
  private readonly tracker: Tracker;
  private readonly start: { frame: number; worldMs: number; isDated: boolean };
  private offsetMs: number;
  private isDown = true;
  private isStepping = false;
  /** An entity's name and settings come in several inputs, and count when the last is in. */
  private changed: { entity: number; atMs: number } | undefined;

  /** It starts at `frame`, with the world as it is there. With `only`, it may leave other entities out. */
  constructor(names: Names, spans: Span[], world: World, frame: number, only?: string[]) {
    this.spans = spans;
    this.names = names;
    this.tracker = new Tracker(world.schema, names, only);
    this.start = { frame, worldMs: world.nowMs, isDated: world.word(Header.utcOffset) !== ABSENT };
    this.offsetMs = offsetOf(spanOfInput(spans, frame, 0));
    const startMs = world.nowMs + this.offsetMs;
    const zones = this.start.isDated ? [{ fromMs: startMs, offsetMs: Number(world.word(Header.zoneOffset)) }] : [];
    const lists = { events: [], notePieces: [], zones, boots: [], untimed: [] };
    const { tracks, raised } = this.tracker;
    this.summary = { startMs, endMs: 0, latestMs: 0, earliestMs: 0, oldestMs: 0, tracks, raised, ...lists };
    this.tracker.open(world, this.offsetMs);
  }

  /** No entity is amid the inputs that name and configure it, so a chunk can end here. */
  get isBetweenChanges(): boolean {
    return !this.changed;
  }

  /** Whether its clock is known from the start, and no boot or clock input before frame `end` changes it. */
  isSteady(end: number): boolean {
    const isChange = ({ frame, cell }: Span): boolean => cell >= 0 && frame >= this.start.frame && frame < end;
    return this.start.isDated && !this.spans.some(isChange);
  }

  /** Before a frame's replay. If it says true, it must be given each input as the kernel takes it. */
  needsSteps(inputs: InputView): boolean {
    this.isStepping = inputs.includes(ENTITY_CHANGES);
    return this.isStepping;
  }

  addInput(input: InputView, world: World): void {
    const { kind } = input;
    if (this.changed && (kind !== Input.set || input.entity !== this.changed.entity)) this.flushChanged(world);
    if (kind === Input.reading) this.tracker.read(world, input, this.offsetMs);
    else this.addOther(input);
    if (!this.isDown || (kind !== Input.reading && kind !== Input.clock)) return;
    const resumedMs = input.worldMs + this.offsetMs;
    for (const boot of this.summary.boots) boot.toMs ??= resumedMs;
    this.summary.resumedMs ??= resumedMs;
    this.isDown = false;
  }

  /** After a frame's replay. */
  addFrame(cursor: LogCursor): void {
    const { frame, world } = cursor;
    if (!this.isStepping) for (const input = cursor.inputs(); input.next(); ) this.addInput(input, world);
    if (frame.kind === "run") {
      for (const event of frame.events)
        this.summary.events.push(labelEvent(this.spans, frame.number, event, world, this.names));
    }
    this.summary.endMs = world.nowMs + this.offsetMs;
  }

  /** `end` is the frame after its last. */
  finish(world: World, end: number): ChunkSummary {
    const { spans, summary } = this;
    this.flushChanged(world);
    for (const [i, span] of spans.entries()) {
      if (span.offsetMs !== undefined || span.frame >= end) continue;
      const fromMs = Math.max(span.worldMs, this.start.worldMs) + offsetOf(span);
      const toMs = Math.min(spans[i + 1]?.worldMs ?? Infinity, world.nowMs) + offsetOf(span);
      if (toMs > fromMs) summary.untimed.push({ fromMs, toMs });
    }
    summary.latestMs = Math.max(summary.latestMs, summary.endMs);
    summary.earliestMs = Math.min(summary.startMs, this.tracker.earliestMs);
    summary.oldestMs = Math.min(summary.earliestMs, this.tracker.oldestMs);
    return summary;
  }

  private flushChanged(world: World): void {
    if (this.changed) this.tracker.noteEntity(world, this.changed.entity, this.changed.atMs);
    this.changed = undefined;
  }

  private addOther(input: InputView): void {
    const { kind, worldMs } = input;
    const beforeMs = worldMs + this.offsetMs;
    this.summary.latestMs = Math.max(this.summary.latestMs, beforeMs);
    this.offsetMs = offsetOf(spanOfInput(this.spans, input.frame, input.position + 1));
    const atMs = worldMs + this.offsetMs;
    const { zones, boots, notePieces } = this.summary;
    if (kind === Input.spawn || kind === Input.set) this.changed = { entity: input.entity, atMs };
    else if (kind === Input.clock) zones.push({ fromMs: atMs, offsetMs: input.operand(1) });
    else if (kind === Input.note) notePieces.push({ operands: input.operands().map(String), atMs });
    else if (kind === Input.boot) {
      boots.push({ fromMs: beforeMs });
      this.isDown = true;
    }
  }
}
