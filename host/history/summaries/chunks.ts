// A segment grows with its world, to over a million inputs. So a store's are cut into chunks at snapshots: copies of
// the replay's and the decoder's memory, from which both can go on. To a question, a chunk is a segment.

import type { BaseFrame } from "../../world/frame.ts";
import type { Log } from "../source/segments.ts";
import { allInflated, coverFrom, type SnapshotMark } from "./parts.ts";

/** What stands for a base record at a snapshot before frame `number`, in the segment of `base`. */
export function baseAtSnapshot(base: BaseFrame, number: number, { worldMs, utcOffsetMs }: SnapshotMark): BaseFrame {
  return { ...base, number, worldMs, utcOffsetMs, cause: "routine", state: undefined };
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
      const { end, bundle } = segment;
      const snapshot = { chunk: segment.base.number, tick: cover.mark.tick };
      const base = baseAtSnapshot(segment.base, cover.end, cover.mark);
      segments.splice(index + 1, 0, { index, end, bundle, base, snapshot });
      waiting.add(segments[index + 1]);
    }
    segment.spans = segment.summary = segment.parts = segment.traced = undefined;
    Object.assign(segment, { cover, end: cover.end });
  }
}
