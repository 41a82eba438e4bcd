// A log as a list of segments, each of which can be decoded and replayed on its own.

import { sameBytes } from "../../base/bytes.ts";
import { Reader } from "../../base/cbor-reader.ts";
import { OrixError } from "../../base/errors.ts";
import { heartbeat } from "../../base/rpc.ts";
import { LogFault } from "../../log/fault.ts";
import { CHANGES_MAX } from "../../log/limits.ts";
import { memoryBytesMax } from "../../log/node/memory.ts";
import { ConfinedKernels } from "../../log/replay/confine.ts";
import { SegmentDecoder } from "../../log/replay/decoder.ts";
import { noteBase, noteInputs, type Span } from "../../log/timeline.ts";
import { type Bundle, decodeBundle } from "../../pack/bundle.ts";
import { CELL_INTS } from "../../world/abi.ts";
import { Cells } from "../../world/cells.ts";
import { type BaseFrame, type Frame, readFrame } from "../../world/frame.ts";
import type { Kernel } from "../../world/kernel.ts";
import { DECODED_CELLS_MAX, FRAME_WORK } from "../limits.ts";
import type { Samples, Summary } from "../samples.ts";
import type { Survey } from "../summaries/builder.ts";
import { type Cover, inflated, type Parts } from "../summaries/parts.ts";
import type { Source } from "./source.ts";

export interface Segment {
  index: number;
  base: BaseFrame;
  /** The frame after its last. */
  end: number;
  bundle: Bundle;
  /** It starts at the mark that ends this earlier stretch, and `base` is no frame of the log. */
  mark?: { stretch: number; tick: number };
  // These are kept once they are known. States and parts are, only where no store has them.
  state?: Uint8Array;
  spans?: Span[];
  cover?: Cover;
  parts?: Parts;
  /** Of a store's last segment, in place of those two. */
  survey?: Survey<Samples> & { only?: string[] };
  /** By entity and derived field. */
  traced?: Map<string, Summary>;
}

export interface Log {
  name: string;
  source: Source;
  segments: Segment[];
  /** The frames of the segment that was read last, since one question goes over it several times. */
  fetched?: { first: number; end: number; bytes: Uint8Array; decoded?: [Frame, Int32Array][] };
  marked?: { stretch: number; decoder: Uint8Array; world: Uint8Array };
}

/** By digest, so that a pack that is asked about again gets no second instance. */
const kernels = new ConfinedKernels(memoryBytesMax());

export function kernelOf(bundle: Bundle): Kernel {
  return kernels.of(bundle);
}

async function bundleOf(log: Log, { packDigest, number }: BaseFrame): Promise<Bundle> {
  const matches = ({ digest }: Bundle): boolean => sameBytes(digest, packDigest);
  const known = log.segments.findLast(({ bundle }) => matches(bundle))?.bundle;
  const bytes = known ? undefined : await log.source.bundle(packDigest);
  const bundle = bytes ? decodeBundle(bytes) : known;
  if (bundle && matches(bundle)) return bundle;
  throw new OrixError(`The pack of ${log.name} from frame ${number} is missing or damaged. Restore a backup.`);
}

/** Takes in what the source has gained, and lets go of what it has lost. */
export async function refresh(log: Log): Promise<void> {
  const { segments } = log;
  const last = segments.at(-1);
  const { bases, start, end } = await log.source.extent(last?.end ?? 0);
  while (segments[0]?.base.number < start) segments.shift();
  for (const [index, segment] of segments.entries()) segment.index = index;
  if (last?.end === end) return;
  // A later clock input can give the time of what came before it.
  for (const segment of segments.toReversed()) {
    segment.spans = segment.survey = segment.traced = undefined;
    if (segment.parts) segment.cover = segment.parts = undefined;
    if (segment.base.utcOffsetMs !== undefined) break;
  }
  if (last) last.end = end;
  for (const bytes of bases) {
    const base = readFrame(new Reader(bytes)) as BaseFrame;
    if (segments.length > 0) segments.at(-1)!.end = base.number;
    segments.push({ index: segments.length, base, end, bundle: await bundleOf(log, base) });
  }
  if (segments.length === 0) throw new OrixError(`${log.name} has no frames yet. Wait for its first message.`);
}

/** The images with which a segment that has a mark starts. */
export async function markOf(log: Log, { mark, base, bundle }: Segment): Promise<NonNullable<Log["marked"]>> {
  const { stretch } = mark!;
  if (log.marked?.stretch === stretch) return log.marked;
  const [row] = await log.source.parts("mark", stretch, stretch + 1);
  const worldBytes = kernelOf(bundle).exports.worldBytes(base.parameters.capacity, base.parameters.frameBytes);
  const bytes = inflated(row?.bytes, 2 * worldBytes);
  log.marked = { stretch, decoder: bytes.subarray(0, -worldBytes), world: bytes.subarray(-worldBytes) };
  return log.marked;
}

export async function decoderOf(log: Log, segment: Segment): Promise<SegmentDecoder> {
  const decoder = new SegmentDecoder(segment.bundle.schema.inputs, segment.base);
  if (segment.mark) decoder.resume((await markOf(log, segment)).decoder);
  return decoder;
}

function* decodeAll(bytes: Uint8Array, decoder: SegmentDecoder): Generator<[Frame, Int32Array]> {
  const cells = new Cells();
  for (const reader = new Reader(bytes); reader.at < bytes.length; heartbeat()) {
    const frame = readFrame(reader);
    cells.length = 0;
    if (frame.kind === "run") decoder.decode(frame, cells);
    yield [frame, cells.view()];
  }
}

/** The kernel writes its verdicts into the inputs that it takes. */
function* copiesOf(decoded: [Frame, Int32Array][]): Generator<[Frame, Int32Array]> {
  for (const [frame, cells] of decoded) {
    heartbeat();
    yield [frame, cells.slice()];
  }
}

/** The segment's frames, from its base record if it has one, each with inputs that last until the next. */
export async function framesOf(
  log: Log,
  segment: Segment,
  decoder?: SegmentDecoder,
): Promise<Generator<[Frame, Int32Array]>> {
  const [first, end] = [segment.base.number, segment.end];
  if (log.fetched?.first !== first || log.fetched.end !== end)
    log.fetched = { first, end, bytes: await log.source.frames(first, end) };
  const { bytes, decoded } = log.fetched;
  if (decoded && !decoder) return copiesOf(decoded);
  return decodeAll(bytes, decoder ?? (await decoderOf(log, segment)));
}

/** The state at the segment's base record. A log's first has none: its world starts there. */
export async function stateOf(log: Log, { base, state }: Segment): Promise<Uint8Array | undefined> {
  return base.cause === "start" ? undefined : (state ?? base.state ?? log.source.state(base.number));
}

/** Spans that cover the segment. Where its clock is not known, they reach to the segments around it that know theirs. */
export async function spansOf(log: Log, segment: Segment): Promise<Span[]> {
  if (segment.spans) return segment.spans;
  const { segments } = log;
  const spans: Span[] = [];
  if (segment.cover?.isSteady) {
    noteBase(spans, segment.base);
    return spans;
  }
  let first = segment.index;
  while (first > 0 && segments[first].base.utcOffsetMs === undefined) first--;
  let end = first;
  for (; end < segments.length && (end <= segment.index || spans.at(-1)!.offsetMs === undefined); end++) {
    noteBase(spans, segments[end].base);
    // Whoever needs the spans replays the segment next.
    const decoded: [Frame, Int32Array][] = [];
    let room = DECODED_CELLS_MAX;
    for (const [frame, cells] of await framesOf(log, segments[end])) {
      const { number } = frame;
      room -= FRAME_WORK + cells.length / CELL_INTS;
      if (room >= 0) decoded.push([frame, cells.slice()]);
      noteInputs(spans, number, cells, 0, cells.length);
      if (spans.length > CHANGES_MAX) throw new LogFault(number, `the log sets its clock over ${CHANGES_MAX} times`);
    }
    if (room >= 0) log.fetched!.decoded = decoded;
  }
  for (const each of segments.slice(first, end)) each.spans = spans;
  return spans;
}
