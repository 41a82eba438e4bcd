// A proof of one reading or alarm: the part of a log that holds it, packed small, and what to look for there.
// Nothing in it is taken on trust. Whoever checks it verifies that part, and finds the claim in the replay.

import { mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { brotliCompressSync, brotliDecompressSync, constants } from "node:zlib";
import { signingKey } from "../../airlock/keys.ts";
import { ownPublicKeys } from "../../airlock/public.ts";
import { sameBytes } from "../../base/bytes.ts";
import { OrixError } from "../../base/errors.ts";
import { encodeCbor } from "../../pack/cbor.ts";
import type { Frame } from "../../world/frame.ts";
import { Malformed, Reader } from "../../world/reader.ts";
import { extend, LOG_START, type Position } from "../chain.ts";
import { readItems } from "../file/items.ts";
import { Scan } from "../file/scan.ts";
import { ITEM_BYTES_MAX } from "../limits.ts";
import type { Claim, ClaimOptions, Found, Question } from "../verify/claims.ts";
import { openItem } from "../verify/summary.ts";
import { startsWith, PROOF_TITLE as TITLE } from "./files.ts";
import { refuseOverwrite } from "./run.ts";
import { Sandbox } from "./sandbox.ts";
import { type Verification, type VerifyOptions, verify } from "./verify.ts";
import { LogWriter, signLog } from "./writer.ts";

/** Higher takes seconds for each megabyte, and frames do not shrink. */
const BROTLI_QUALITY = 9;

async function find(path: string, question: Question): Promise<{ scan: Scan; found: Found | undefined }> {
  const sandbox = new Sandbox<ClaimOptions, Found | undefined>("claims");
  let scan: Scan | undefined;
  try {
    scan = new Scan(path);
    for (const _chunk of scan.chunks());
    const options = { ...question, spans: scan.spans, schemas: scan.bundles.map(({ schema }) => schema) };
    scan = new Scan(path);
    let found: Found | undefined;
    for await (found of sandbox.replay(scan, options));
    return { scan, found };
  } finally {
    scan?.close();
    sandbox.close();
  }
}

/** Only a log that the user signed alone can be signed again where it is cut. Any other keeps its end and its checkpoint. */
function canCut({ checkpoint }: Scan): boolean {
  try {
    return openItem(checkpoint, ownPublicKeys()).size === 1;
  } catch (error) {
    if (error instanceof OrixError) return false;
    throw error;
  }
}

async function writePart(from: string, scan: Scan, { base, end: cut }: Found, to: string): Promise<void> {
  const end = cut !== undefined && canCut(scan) ? cut : scan.position.frames;
  const frames: Frame[] = [];
  for (const item of readItems(from)) {
    if ((item.kind === "base" || item.kind === "run") && item.number >= base.number && item.number < end)
      frames.push(item);
  }
  const bases = frames.filter((frame) => frame.kind === "base");
  const bundles = new Set(
    bases.map((each) => scan.bundles.find(({ digest }) => sameBytes(digest, each.packDigest))!.bytes),
  );
  const writer = new LogWriter(to, scan.log, [...bundles], base.number ? base.state : undefined);
  try {
    const start: Position = base.number ? { frames: base.number, head: bases[0].previousHead } : LOG_START;
    for (const { bytes } of frames) writer.add(bytes);
    const isCut = end < scan.position.frames;
    writer.finish(
      isCut ? signLog(scan.log, frames.reduce(extend, start), await signingKey(), Date.now(), true) : scan.checkpoint,
    );
  } finally {
    writer.close();
  }
}

async function withScratch<Result>(job: (path: string) => Promise<Result>): Promise<Result> {
  const folder = mkdtempSync(join(tmpdir(), "orix-proof-"));
  try {
    return await job(join(folder, "part.orix"));
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** Proves the last reading, or alarm, at or before the time. */
export async function prove(path: string, question: Question, out: string): Promise<{ claim: Claim; bytes: number }> {
  refuseOverwrite(path, out);
  const { scan, found } = await find(path, question);
  if (!found) {
    const what = question.alarm === undefined ? "reading" : `alarm ${JSON.stringify(question.alarm)}`;
    const whose = question.entity === undefined ? "" : ` of ${JSON.stringify(question.entity)}`;
    throw new OrixError(`${path} has no ${what}${whose} at or before ${question.at}. Check the names and the time.`);
  }
  const part = await withScratch((scratch) => writePart(path, scan, found, scratch).then(() => readFileSync(scratch)));
  const packed = brotliCompressSync(part, { params: { [constants.BROTLI_PARAM_QUALITY]: BROTLI_QUALITY } });
  const { time, entity } = found.claim;
  const bytes = Buffer.concat([TITLE, encodeCbor([time, entity, question.alarm ?? "", packed])]);
  try {
    writeFileSync(out, bytes);
  } catch (error) {
    throw new OrixError(
      `${out} cannot be written (${(error as Error).message}). Name a file in a folder with room for it.`,
    );
  }
  return { claim: found.claim, bytes: bytes.length };
}

function readProofFile(path: string): { question: Question; part: Uint8Array } {
  if (!startsWith(path, TITLE) || statSync(path).size > ITEM_BYTES_MAX)
    throw new Malformed("it is no proof of format 1");
  const reader = new Reader(readFileSync(path), TITLE.length);
  reader.array(4);
  const question = { at: reader.text(), entity: reader.text(), alarm: reader.text() || undefined };
  const packed = reader.bytes();
  reader.end();
  try {
    return { question, part: brotliDecompressSync(packed, { maxOutputLength: ITEM_BYTES_MAX }) };
  } catch {
    throw new Malformed("its log does not unpack");
  }
}

export async function checkProof(path: string, options: VerifyOptions = {}): Promise<Verification & { claim?: Claim }> {
  try {
    const { question, part } = readProofFile(path);
    return await withScratch(async (scratch) => {
      writeFileSync(scratch, part);
      const result = await verify(scratch, options);
      if (!result.ok) return result;
      const { found } = await find(scratch, question);
      if (found?.claim.time === question.at) return { ...result, claim: found.claim };
      return { ok: false, frame: result.firstFrame, reason: "its frames do not hold what it claims" };
    });
  } catch (error) {
    if (error instanceof Malformed) return { ok: false, frame: 0, reason: `the proof is damaged: ${error.message}` };
    throw error;
  }
}
