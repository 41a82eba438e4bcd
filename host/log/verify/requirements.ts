// What an auditor can ask of a file besides its chain, signature and replay.

import { hex, sameBytes } from "../../base/bytes.ts";
import { OrixError } from "../../base/errors.ts";
import type { Bundle } from "../../pack/bundle.ts";
import { nextHead } from "../chain.ts";
import type { Kept } from "../checkpoint/baseline.ts";
import { openCheckpoint } from "../checkpoint/checkpoint.ts";
import { cosignedAtMs } from "../checkpoint/cosignature.ts";
import { breachOf, logKeyOf } from "../checkpoint/leaves.ts";
import { LogFault } from "../fault.ts";
import { Scan } from "../file/scan.ts";
import { rebuiltDigest } from "../node/rebuild.ts";
import { isoTime, labelTime, spanOfInput } from "../timeline.ts";
import { checkStamps, type Link } from "./ratchet.ts";

export interface Demands {
  /** Digests in hexadecimal. Each pack that the log ran must be among them. */
  packs?: string[];
  /** Compiles each bundle's source, and demands the same bundle: else its schema and source may lie about its wasm. */
  rebuild?: boolean;
  /** The key of a witness that must have cosigned. */
  witness?: string;
  /** An earlier checkpoint, which the file must extend. */
  kept?: Kept;
  /** The seeds that the device's ratchet may have started from. */
  seedsOf?(log: string): Promise<Uint8Array[]>;
}

export interface Findings {
  isRebuilt?: true;
  witnessedAt?: string;
  /** The frames of this log that the kept checkpoint covers; 0 if it is a later log. */
  keptFrames?: number;
  stamps?: { periods: number; frame: number; through: string };
}

const hexOf = ({ digest }: Bundle): string => hex(digest);

/** The frames of a file that has verified, read once more. */
function* linksOf(path: string, verified: Scan): Generator<Link> {
  const scan = new Scan(path);
  try {
    let before = scan.position.head;
    for (const { firstFrame, frames, cells, ends } of scan.chunks()) {
      for (let i = 0; i < ends.length; i += 2) {
        const bytes = frames.subarray(i ? ends[i - 2] : 0, ends[i]);
        yield { number: firstFrame + i / 2, bytes, cells: cells.subarray(i ? ends[i - 1] : 0, ends[i + 1]), before };
        before = nextHead(before, bytes);
      }
    }
    if (!sameBytes(before, verified.position.head)) throw new LogFault(0, "the file changed while it was read");
  } finally {
    scan.close();
  }
}

async function rebuild(bundle: Bundle): Promise<void> {
  if (sameBytes(await rebuiltDigest(bundle), bundle.digest)) return;
  throw new LogFault(
    0,
    `its pack ${hexOf(bundle)} is not what its source builds: it is forged, or from another version of orix`,
  );
}

function checkTreeExtends({ checkpoint, position }: Scan, keys: string[], kept: Kept): void {
  const { origin, size, root } = openCheckpoint(checkpoint.note, keys);
  const fault = (reason: string): LogFault => new LogFault(position.frames, reason);
  if (origin !== kept.origin) throw fault("its checkpoint is of another tree than the one that you kept");
  if (size < kept.size)
    throw fault(`its tree has ${size} leaves, and the one that you kept has ${kept.size}: it is older, or was cut`);
  const earlier = [{ size, root }, ...checkpoint.earlier].find((tree) => tree.size === kept.size);
  if (!earlier)
    throw fault('it has no proof that it extends the checkpoint that you kept. Ask for "orix archive --since" that');
  if (!sameBytes(earlier.root, kept.root))
    throw fault("its tree does not extend the one that you kept: history was rewritten");
}

/** Gives the frames that the kept checkpoint covers. */
function checkHeadExtends(path: string, scan: Scan, kept: Kept): number {
  const { statement } = scan;
  const earlier = kept.heads.find((each) => logKeyOf(each) === logKeyOf(statement));
  if (!earlier) return 0;
  const breach = breachOf(earlier, statement);
  if (breach)
    throw new LogFault(Math.min(statement.frames, earlier.frames), `since the checkpoint that you kept, ${breach}`);
  let head: Uint8Array | undefined;
  // The file must hold a frame that was kept, or the state that it starts from would be bound by nothing.
  for (const { number, before, bytes } of linksOf(path, scan))
    if (number + 1 === earlier.frames) head = nextHead(before, bytes);
  if (!head)
    throw new LogFault(
      earlier.frames,
      'the file starts after the checkpoint that you kept. Ask for "orix archive --since" that',
    );
  if (!sameBytes(head, earlier.head))
    throw new LogFault(earlier.frames, "the frames before it were rewritten since the checkpoint that you kept");
  return earlier.frames;
}

async function checkRatchet(
  path: string,
  scan: Scan,
  seeds: Uint8Array[],
  isTied: boolean,
): Promise<Findings["stamps"]> {
  const periodMs = scan.bundles[0].schema.ratchetMs;
  if (seeds.length === 0)
    throw new OrixError(`Your vault has no seed for ${JSON.stringify(scan.log)}. Use the vault that made it.`);
  if (!periodMs) throw new LogFault(0, "its pack has no ratchet");
  // Whoever has today's key could make up a log that begins today and claims any date.
  if (scan.startingState && !isTied)
    throw new LogFault(0, "its stamps prove nothing without the log's start, or --since");
  const { periods, frame, worldMs } = checkStamps(linksOf(path, scan), periodMs, seeds);
  if (periods === 0) throw new LogFault(scan.position.frames, "no period in it has been stamped");
  return { periods, frame, through: labelTime(spanOfInput(scan.spans, frame, 0), worldMs) };
}

/** For a file that has verified. Throws a LogFault for the first demand that it does not meet. */
export async function meetDemands(path: string, scan: Scan, keys: string[], demands: Demands): Promise<Findings> {
  const { packs, witness, kept, seedsOf } = demands;
  const findings: Findings = {};
  const stranger = packs && scan.bundles.find((bundle) => !packs.includes(hexOf(bundle)));
  if (stranger) throw new LogFault(0, `it ran the pack ${hexOf(stranger)}, which is not the one required`);
  if (witness) {
    const utcMs = cosignedAtMs(scan.checkpoint.note, witness);
    if (utcMs === undefined) throw new LogFault(scan.position.frames, "that witness has not cosigned its checkpoint");
    findings.witnessedAt = isoTime(utcMs);
  }
  if (kept) {
    findings.keptFrames = checkHeadExtends(path, scan, kept);
    checkTreeExtends(scan, keys, kept);
  }
  if (seedsOf) findings.stamps = await checkRatchet(path, scan, await seedsOf(scan.log), Boolean(findings.keptFrames));
  if (!demands.rebuild) return findings;
  for (const bundle of scan.bundles) await rebuild(bundle);
  return { ...findings, isRebuilt: true };
}
