// The summaries that a question needs, read from their parts: those in a store, or else made here and now.

import { SerialQueue } from "../../base/serial-queue.ts";
import { READ_STEP_MAX, VALUES_PARTS_A_READ } from "../limits.ts";
import { type FieldSummary, inOrder, type Samples, summarise, unpackSamples } from "../samples.ts";
import type { Log, Segment } from "../source/segments.ts";
import { type EntityTrack, holdOf } from "../tracks.ts";
import type { ChunkSummary } from "./builder.ts";
import {
  allInflated,
  damaged,
  type EntityLine,
  type EventsPart,
  type Grain,
  linesIn,
  shardOf,
  trackFrom,
  type ValuesLine,
} from "./parts.ts";
import { attachSummary, summariseSegment } from "./segment.ts";

export interface SegmentSummary extends ChunkSummary<FieldSummary> {
  segment: Segment;
}

/** What a summary must hold beside its times: nothing, all events, everything, or all about these entities. */
export type Focus = "times" | "events" | "all" | string[];

/** The events of one entity, or of all. */
export function eventsFocus(entity: string | undefined): Focus {
  return entity === undefined ? "events" : [entity];
}

/** One part of each segment, in one query. */
async function readPart(log: Log, part: string, segments: Segment[]): Promise<Buffer[]> {
  const stored = segments.filter(({ parts }) => !parts);
  const rows = stored.length ? await log.source.parts(part, stored[0].base.number, stored.at(-1)!.end) : [];
  const byFrame = new Map(rows.map(({ first, bytes }) => [first, bytes]));
  return allInflated(segments.map(({ parts, base }) => (parts ? parts.get(part) : byFrame.get(base.number))));
}

interface PendingRead {
  segments: Segment[];
  texts: Promise<Buffer[]>;
}

function joins(batch: Segment[], { index }: Segment): boolean {
  const step = index - batch.at(-1)!.index;
  return step > 0 && step <= READ_STEP_MAX && batch.length < VALUES_PARTS_A_READ;
}

/** Gives a reader of long channels. What it is asked at once of nearby segments, it fetches at once. */
function channelReader(log: Log): (segment: Segment, grain: Grain, entity: string, field: string) => Promise<Samples> {
  const open = new Map<string, PendingRead>();
  const queue = new SerialQueue();
  function batchFor(part: string, segment: Segment): PendingRead {
    const last = open.get(part);
    if (last && joins(last.segments, segment)) return last;
    const segments: Segment[] = [];
    const texts = queue.run(() => {
      open.clear();
      return readPart(log, part, segments);
    });
    return open.set(part, { segments, texts }).get(part)!;
  }
  return async (segment, grain, entity, field) => {
    const { segments, texts } = batchFor(`${grain} ${shardOf(entity, segment.cover!.shards)}`, segment);
    const place = segments.push(segment) - 1;
    const [line] = linesIn<ValuesLine>((await texts)[place], [[entity, field]]);
    if (!line) throw damaged("are damaged");
    return unpackSamples(line[2], segment.cover!.startMs);
  };
}

async function addEvents(log: Log, summaries: SegmentSummary[]): Promise<void> {
  const segments = summaries.map(({ segment }) => segment);
  for (const [i, bytes] of (await readPart(log, "events", segments)).entries()) {
    const [raised, events]: EventsPart = JSON.parse(bytes.toString());
    Object.assign(summaries[i], { raised: new Map(raised), events });
  }
}

/** The summaries all have this many shards. */
async function addEntities(
  log: Log,
  summaries: SegmentSummary[],
  shards: number,
  names: string[] | undefined,
): Promise<void> {
  const segments = summaries.map(({ segment }) => segment);
  const read = channelReader(log);
  const placed = summaries.map((): EntityLine[3][] => []);
  for (let shard = 0; shard < shards; shard++) {
    const starts = names?.filter((name) => shardOf(name, shards) === shard).map((name) => [name]);
    if (starts?.length === 0) continue;
    for (const [i, bytes] of (await readPart(log, `entities ${shard}`, segments)).entries()) {
      const { segment, startMs, tracks, raised } = summaries[i];
      for (const [name, kept, rules, events] of linesIn<EntityLine>(bytes, starts)) {
        const finer = (grain: Grain, field: string): Promise<Samples> => read(segment, grain, name, field);
        if (kept) tracks.set(name, trackFrom(kept, segment.bundle.schema, startMs, finer));
        if (rules.length > 0) raised.set(name, rules);
        placed[i].push(events);
      }
    }
  }
  for (const [i, summary] of summaries.entries()) {
    const events = placed[i].flat().sort((a, b) => a[0] - b[0]);
    summary.events = events.map(([, logged]) => logged);
  }
}

function thinned(track: EntityTrack): EntityTrack<FieldSummary> {
  const channels = [...track.channels].map(([field, samples]): [string, FieldSummary] => [
    field,
    summarise(inOrder(samples), holdOf(track, field)),
  ]);
  return { ...track, channels: new Map(channels) };
}

/** A store's last segment is still growing, so packing it would be wasted. */
async function newest(log: Log, segment: Segment, focus: Focus): Promise<SegmentSummary> {
  const only = focus === "all" ? undefined : typeof focus === "string" ? [] : focus;
  const had = segment.summary?.only;
  if (!segment.summary || (had && !only?.every((name) => had.includes(name))))
    segment.summary = { ...(await summariseSegment(log, segment, only)), only };
  const { tracks } = segment.summary;
  const names = only ?? [...tracks.keys()];
  const known = names.filter((name) => tracks.has(name));
  return { ...segment.summary, segment, tracks: new Map(known.map((name) => [name, thinned(tracks.get(name)!)])) };
}

/** Those of the segments from `first` to before `end`. Each has what `focus` asks for, and perhaps more. */
export async function summariesOf(
  log: Log,
  focus: Focus,
  first = 0,
  end: number = log.segments.length,
): Promise<SegmentSummary[]> {
  const segments = log.segments.slice(first, end);
  const open = segments.at(-1) === log.segments.at(-1) && !segments.at(-1)!.cover ? segments.splice(-1) : [];
  for (const segment of segments) if (!segment.cover) attachSummary(segment, await summariseSegment(log, segment));
  const summaries = segments.map(
    (segment): SegmentSummary => ({ ...segment.cover!, segment, tracks: new Map(), raised: new Map(), events: [] }),
  );
  if (focus === "events") await addEvents(log, summaries);
  else if (focus !== "times") {
    for (const shards of new Set(segments.map(({ cover }) => cover!.shards))) {
      const alike = summaries.filter(({ segment }) => segment.cover!.shards === shards);
      await addEntities(log, alike, shards, focus === "all" ? undefined : [...new Set(focus)]);
    }
  }
  for (const segment of open) summaries.push(await newest(log, segment, focus));
  return summaries;
}

/** The entities of the log's last segment, to suggest or to count. */
export async function latestTracks(log: Log): Promise<SegmentSummary["tracks"]> {
  return (await summariesOf(log, "all", log.segments.length - 1))[0].tracks;
}
