// Between UTC and positions in a log. World time never goes back, but a clock can be wrong, stepped or unknown.

import { OrixError } from "../../base/errors.ts";
import { isoTime, offsetOf, type Span, spanOfInput } from "../../log/timeline.ts";
import { type Log, type Segment, spansOf } from "./segments.ts";

export async function startOf(log: Log, segment: Segment): Promise<number> {
  const { number, worldMs, utcOffsetMs } = segment.base;
  return worldMs + (utcOffsetMs ?? offsetOf(spanOfInput(await spansOf(log, segment), number, 0)));
}

/** The last segment that starts by `utcMs`, or else the first. */
export async function segmentAt(log: Log, utcMs: number): Promise<Segment> {
  for (const segment of log.segments.toReversed()) if ((await startOf(log, segment)) <= utcMs) return segment;
  return log.segments[0];
}

/** The first segment whose clock came as far as `utcMs`. If the clock was set back, later ones may start before it. */
export async function firstToReach(log: Log, utcMs: number): Promise<Segment> {
  const { index } = await segmentAt(log, utcMs - 1);
  for (const segment of log.segments.slice(0, index)) {
    if ((segment.header?.latestMs ?? (await startOf(log, log.segments[segment.index + 1]))) >= utcMs) return segment;
  }
  return log.segments[index];
}

export interface LogPosition {
  segment: Segment;
  worldMs: number;
  span: Span;
  /** The boot, clock or gap that ends `span`. */
  next?: Span;
}

async function locateIn(log: Log, segment: Segment, utcMs: number): Promise<LogPosition | undefined> {
  const spans = await spansOf(log, segment);
  const { number, worldMs: startMs } = segment.base;
  const positions: LogPosition[] = [];
  for (let i = spans.indexOf(spanOfInput(spans, number, 0)); spans[i]?.frame < segment.end; i++) {
    const worldMs = utcMs - offsetOf(spans[i]);
    if (worldMs >= Math.max(spans[i].worldMs, startMs))
      positions.push({ segment, worldMs, span: spans[i], next: spans[i + 1] });
  }
  // Where the clock jumped over `utcMs`, the span that ended nearest to it.
  const overshoot = ({ worldMs, next }: LogPosition): number => Math.max(0, worldMs - (next?.worldMs ?? worldMs));
  return positions.reverse().sort((a, b) => overshoot(a) - overshoot(b))[0];
}

/** Where the log's clock showed `utcMs`; the last position, if it did so twice. */
export async function locate(log: Log, utcMs: number): Promise<LogPosition> {
  const position = await locateIn(log, await segmentAt(log, utcMs), utcMs);
  if (position) return position;
  const start = isoTime(await startOf(log, log.segments[0]));
  throw new OrixError(`${log.name} begins at ${start}, which is after ${isoTime(utcMs)}. Give a later time.`);
}
