// A segment grows with its world, to over a million inputs. So a store's are cut into chunks at snapshots: copies of
// the replay's and the decoder's memory, from which both can go on. Questions treat each chunk as a segment.

import type { BaseFrame } from "../../world/frame.ts";
import type { Log } from "../source/segments.ts";
import { inflateAll, parseHeader, type SnapshotMark } from "./parts.ts";

/** What stands for a base record at a snapshot before frame `number`, in the segment of `base`. */
export function baseAtSnapshot(base: BaseFrame, number: number, { worldMs, utcOffsetMs }: SnapshotMark): BaseFrame {
  return { ...base, number, worldMs, utcOffsetMs, cause: "routine", state: undefined };
}

/** A base record without the time is dated from earlier frames, which retention may have removed. */
export const canStartChunk = ({ cause, utcOffsetMs }: BaseFrame): boolean =>
  cause === "start" || utcOffsetMs !== undefined;

/** Splits the log's segments at the chunks that the store has gained, and gives each its header. */
export async function splitAtStoredChunks(log: Log): Promise<void> {
  const { segments } = log;
  const first = segments.findIndex(({ base }) => canStartChunk(base));
  const waiting = new Set(first < 0 ? [] : segments.slice(first).filter(({ header, parts }) => !header || parts));
  const [earliest] = waiting;
  const logEnd = log.storedEnd!;
  const rows = earliest ? await log.source.parts("cover", earliest.base.number, logEnd) : [];
  const texts = inflateAll(rows.map(({ bytes }) => bytes));
  const headers = new Map(rows.map(({ first }, i) => [first, parseHeader(texts[i])]));
  for (const [index, segment] of segments.entries()) {
    segment.index = index;
    const header = waiting.has(segment) && headers.get(segment.base.number);
    if (!header || header.end >= logEnd || header.end <= segment.base.number) continue;
    if (header.mark) {
      const { end, bundle } = segment;
      const snapshot = { chunk: segment.base.number, tick: header.mark.tick };
      const base = baseAtSnapshot(segment.base, header.end, header.mark);
      segments.splice(index + 1, 0, { index, end, bundle, base, snapshot });
      waiting.add(segments[index + 1]);
    }
    segment.spans = segment.summary = segment.parts = segment.derivedSummaries = undefined;
    Object.assign(segment, { header, end: header.end });
  }
}
