// A segment grows with its world, to over a million inputs. So a store's are cut into stretches at marks: copies of
// the replay's and the decoder's memory, from which both can go on. To a question, a stretch is a segment.

import type { Span } from "../../log/timeline.ts";
import { Header } from "../../world/abi.ts";
import { Names } from "../../world/names.ts";
import { FRAME_WORK, STRETCH_WORK_MIN, STRETCH_WORK_PER_ENTITY } from "../limits.ts";
import { decoderOf, framesOf, type Log, type Segment, spansOf } from "../source/segments.ts";
import { replayOf, Surveyor } from "./builder.ts";
import { allInflated, type Cover, coverFrom, deflated, type Parts, partsOf } from "./parts.ts";

export interface Stretch {
  first: number;
  end: number;
  parts: Parts;
}

/** The rest of the segment, from a mark before frame `number`. */
function restOf({ index, base, end, bundle }: Segment, number: number, mark: NonNullable<Cover["mark"]>): Segment {
  const { worldMs, utcOffsetMs, tick } = mark;
  const opening = { ...base, number, worldMs, utcOffsetMs, cause: "routine" as const, state: undefined };
  return { index, end, bundle, base: opening, mark: { stretch: base.number, tick } };
}

/** What comes before a log's first known time is dated by what came before that, which retention may have taken. */
export function surveyable({ segments }: Log): Segment[] {
  const first = segments.findIndex(({ base }) => base.cause === "start" || base.utcOffsetMs !== undefined);
  return first < 0 ? [] : segments.slice(first);
}

/** Takes in the stretches that the store has gained. */
export async function adoptStretches(log: Log): Promise<void> {
  const { segments } = log;
  const waiting = new Set(surveyable(log).filter(({ cover, parts }) => !cover || parts));
  const [earliest] = waiting;
  const logEnd = segments.at(-1)!.end;
  const rows = earliest ? await log.source.parts("cover", earliest.base.number, logEnd) : [];
  const texts = allInflated(rows.map(({ bytes }) => bytes));
  const covers = new Map(rows.map(({ first }, i) => [first, coverFrom(texts[i])]));
  for (const [index, segment] of segments.entries()) {
    segment.index = index;
    const cover = waiting.has(segment) && covers.get(segment.base.number);
    if (!cover || cover.end >= logEnd || cover.end <= segment.base.number) continue;
    if (cover.mark) {
      segments.splice(index + 1, 0, restOf(segment, cover.end, cover.mark));
      waiting.add(segments[index + 1]);
    }
    segment.spans = segment.survey = segment.parts = segment.traced = undefined;
    Object.assign(segment, { cover, end: cover.end });
  }
}

function isSteady({ base, end }: Segment, spans: Span[]): boolean {
  const isChange = ({ frame, cell }: Span): boolean => cell >= 0 && frame >= base.number && frame < end;
  return base.utcOffsetMs !== undefined && !spans.some(isChange);
}

/** The segment's stretches, as far as later frames cannot change them. */
export async function* stretchesOf(log: Log, segment: Segment): AsyncGenerator<Stretch> {
  const spans = await spansOf(log, segment);
  const decoder = await decoderOf(log, segment);
  const frames = await framesOf(log, segment, decoder);
  const replay = await replayOf(log, segment);
  let [piece, work] = [{ ...segment }, 0];
  const names = new Names(log.name);
  let surveyor = new Surveyor(names, piece, spans, replay);
  const finish = (end: number, mark?: Cover["mark"]): Stretch => {
    piece.end = end;
    const [, parts] = partsOf(surveyor.finish(), { isSteady: isSteady(piece, spans), mark });
    if (mark) parts.set("mark", deflated(Buffer.concat([decoder.image(), replay.world.image()])));
    return { first: piece.base.number, end, parts };
  };
  try {
    for (const [frame, cells] of frames) {
      surveyor.push(frame, cells);
      const { world } = replay;
      work += FRAME_WORK + (frame.kind === "run" ? frame.cells : 0);
      if (work < STRETCH_WORK_MIN + STRETCH_WORK_PER_ENTITY * world.used || frame.number + 1 === segment.end) continue;
      const { nowMs: worldMs, utcOffsetMs } = world;
      if (utcOffsetMs === undefined || !surveyor.isAtRest) continue;
      const mark = { worldMs, utcOffsetMs, tick: Number(world.word(Header.ticks)) };
      yield finish(frame.number + 1, mark);
      [piece, work] = [restOf(segment, frame.number + 1, mark), 0];
      surveyor = new Surveyor(names, piece, spans, replay);
    }
    const isDated = replay.world.utcOffsetMs !== undefined || spans.at(-1)!.offsetMs !== undefined;
    if (segment !== log.segments.at(-1) && isDated) yield finish(segment.end);
  } finally {
    replay.world?.dispose();
  }
}
