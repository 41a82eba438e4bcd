// What a witness demands of a gateway's checkpoint: that it extends the last, in its tree and in every log.

import { sameBytes } from "../../base/bytes.ts";
import { OrixError } from "../../base/errors.ts";
import { nodeCrypto } from "../../base/node-crypto.ts";
import type { Position } from "../../log/chain.ts";
import { openCheckpoint } from "../../log/checkpoint/checkpoint.ts";
import { followHandovers } from "../../log/checkpoint/cosignature.ts";
import { breachOf, type LogStatement, logKeyOf, readLeaf } from "../../log/checkpoint/leaves.ts";
import { addLeaf, isConsistent, rootOfPeaks } from "../../log/checkpoint/merkle.ts";
import type { LogRecord, Store } from "../../store/store.ts";
import type { WitnessRequest } from "../../sync/witnessing.ts";

/** The last tree that was cosigned, as JSON. Hashes are in base64. */
export interface Witnessed {
  origin: string;
  key: string;
  size: number;
  peaks: string[];
  heads: [log: string, frames: number, head: string][];
}

const decode = (text: string): Uint8Array => Buffer.from(text, "base64");
const encode = (bytes: Uint8Array): string => Buffer.from(bytes).toString("base64");

/** Undefined if the log has no such frame, or no longer has it. */
async function passesThrough(store: Store, log: LogRecord, { frames, head }: Position): Promise<boolean | undefined> {
  const [frame] = await store.frames(log, frames - 1, 1);
  return frame && sameBytes(frame.head, head);
}

/** The witness's own copy of the frames shows whether one head leads to the other. False if they have yet to come. */
async function checkHead(
  store: Store,
  sender: string,
  later: LogStatement,
  earlier: Position | undefined,
): Promise<boolean> {
  const logs = await store.logs(sender);
  let isContradicted = false;
  for (const log of logs) {
    const hasLater = await passesThrough(store, log, later);
    if (hasLater && !(earlier && (await passesThrough(store, log, earlier)) === false)) return true;
    isContradicted ||= hasLater !== undefined;
  }
  // Frames from before a join, or that retention has removed, cannot be compared.
  if (logs.some(({ first }) => later.frames <= first)) return true;
  if (isContradicted) throw new OrixError(`the log of ${JSON.stringify(later.log)} was rewritten`);
  return false;
}

function checkTree(last: Witnessed | undefined, request: WitnessRequest): Omit<Witnessed, "heads"> {
  const { note, key, handovers, proof, leaves } = request;
  if (last && followHandovers(nodeCrypto, last.key, handovers) !== key)
    throw new OrixError("its key changed, and the old one did not hand over");
  const checkpoint = openCheckpoint(nodeCrypto, note, [key]);
  const { origin, size } = checkpoint;
  const peaks = last?.peaks.map(decode) ?? [];
  const oldSize = last?.size ?? 0;
  if (last && origin !== last.origin)
    throw new OrixError(`it has begun a new history, in place of one of ${oldSize} leaves`);
  if (size < oldSize) throw new OrixError(`its history was cut from ${oldSize} leaves to ${size}`);
  if (!isConsistent(nodeCrypto, { size: oldSize, root: rootOfPeaks(nodeCrypto, peaks) }, checkpoint, proof))
    throw new OrixError("its history was rewritten");
  for (const [i, leaf] of leaves.entries()) addLeaf(nodeCrypto, peaks, oldSize + i, leaf);
  if (oldSize + leaves.length !== size || !sameBytes(rootOfPeaks(nodeCrypto, peaks), checkpoint.root)) {
    throw new OrixError("the leaves that it shows are not those that it signed");
  }
  return { origin, key, size, peaks: peaks.map(encode) };
}

/**
 * Gives undefined if frames have yet to come, and throws OrixError with the reason for a refusal.
 * The heads in the first `excused` leaves are taken as they are.
 */
export async function checkGrowth(
  store: Store,
  gateway: string,
  last: Witnessed | undefined,
  request: WitnessRequest,
  excused: number,
): Promise<Witnessed | undefined> {
  const tree = checkTree(last, request);
  const heads = new Map<string, Position>(
    last?.heads.map(([log, frames, head]) => [log, { frames, head: decode(head) }]),
  );
  for (const [i, leaf] of request.leaves.map(readLeaf).entries()) {
    if (leaf.kind === "action") continue;
    const earlier = leaf.kind === "log" ? heads.get(logKeyOf(leaf)) : undefined;
    const isExcused = request.oldSize + i < excused;
    const breach = !isExcused && breachOf(earlier, leaf);
    if (breach) throw new OrixError(breach);
    if (!isExcused && !(await checkHead(store, `${gateway}/${leaf.log}`, leaf, earlier))) return undefined;
    if (leaf.kind === "log") heads.set(logKeyOf(leaf), leaf);
  }
  return { ...tree, heads: [...heads].map(([log, { frames, head }]) => [log, frames, encode(head)]) };
}
