// A segment grows with its world, to over a million inputs. So a store's are cut into chunks at snapshots: copies of
// the replay's and the decoder's memory, from which both can go on. To a question, a chunk is a segment.

import type { BaseFrame } from "../../world/frame.ts";
import type { Log, Segment } from "../source/segments.ts";
import { allInflated, type Cover, coverFrom } from "./parts.ts";

/** The rest of the segment, from a snapshot before frame `number`. */
function restOf({ index, base, end, bundle }: Segment, number: number, mark: NonNullable<Cover["mark"]>): Segment {
  const { worldMs, utcOffsetMs, tick } = mark;
  const opening = { ...base, number, worldMs, utcOffsetMs, cause: "routine" as const, state: undefined };
  return { index, end, bundle, base: opening, snapshot: { chunk: base.number, tick } };
}

/** A base record without the time is dated from earlier frames, which retention may have removed. */
export const canStartChunk = ({ cause, utcOffsetMs }: BaseFrame): boolean =>
  cause === "start" || utcOffsetMs !== undefined;

/** Splits the log's segments at the chunks that the store has gained, and gives each its cover. */
export async function adoptChunks(log: Log): Promise<void> {
  const { segments } = log;
  const first = segments.findIndex(({ base }) => canStartChunk(base));
  const waiting = new Set(first < 0 ? [] : segments.slice(first).filter(({ cover, parts }) => !cover || parts));
  const [earliest] = waiting;
  const logEnd = log.storedEnd!;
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
    segment.spans = segment.summary = segment.parts = segment.traced = undefined;
    Object.assign(segment, { cover, end: cover.end });
  }
}
