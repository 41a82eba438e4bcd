// Builds what a roll-out sends to a target: a bundle or a firmware image, by the target's kind and its present pack.

import { hex, sameBytes } from "../../base/bytes.ts";
import { OrixError } from "../../base/errors.ts";
import { sha256 } from "../../base/node-crypto.ts";
import { type Bundle, keylessTypes } from "../../pack/bundle.ts";
import { statementOf } from "../../pack/release.ts";
import type { Packs } from "../../runtime/packs.ts";
import type { Rollout } from "../../store/rollouts.ts";
import type { UpdateReport } from "../../sync/orders.ts";
import { defaultSide, OTHER_START, startsAlike } from "../../world/carry.ts";
import type { Kernel } from "../../world/kernel.ts";
import { unacceptedLosses } from "../../world/losses.ts";
import type { UpdatePayload } from "./state-machine.ts";

export interface RunnablePack {
  bundle: Bundle;
  kernel: Kernel;
}

/** Makes the image for a device that interprets wasm. It throws an OrixError if there can be none. */
export type ImageMaker = (firmware: RunnablePack, running: RunnablePack, next: RunnablePack) => Promise<Uint8Array>;

async function loadPack(packs: Packs, digest: Uint8Array): Promise<RunnablePack> {
  await packs.load([digest]);
  const kernel = packs.kernels(digest);
  if (kernel) return { kernel, bundle: packs.bundle(digest)! };
  throw new OrixError(`its pack, ${hex(digest)}, is not installed on this hub`);
}

function checkCarry(running: RunnablePack, next: RunnablePack, forget: string[]): void {
  if (!startsAlike(defaultSide(running.kernel), defaultSide(next.kernel))) throw new OrixError(OTHER_START);
  const losses = unacceptedLosses(running.bundle.schema, next.bundle.schema, forget);
  if (losses) throw new OrixError(`it ${losses}`);
}

async function make(
  packs: Packs,
  makeImage: ImageMaker,
  { terms }: Rollout,
  report: UpdateReport,
): Promise<UpdatePayload> {
  const seal = Buffer.from(terms.seals.at(report.form === "gateway" ? -1 : 0)!, "hex");
  const { pack } = statementOf(seal);
  if (sameBytes(pack, report.pack)) return "current";
  try {
    const [running, next] = [await loadPack(packs, report.pack), await loadPack(packs, pack)];
    if (report.form === "gateway" && keylessTypes(next.bundle).length)
      throw new OrixError("a gateway needs a @key to name sensors by, and the bundle has none. Sign the pack's source");
    checkCarry(running, next, terms.forget);
    const bytes =
      report.form === "module"
        ? await makeImage(await loadPack(packs, report.firmware), running, next)
        : next.bundle.bytes;
    return { seal, bytes, digest: sha256(bytes) };
  } catch (error) {
    if (error instanceof WebAssembly.RuntimeError) return { refusal: `the pack traps as it starts: ${error.message}` };
    if (error instanceof OrixError) return { refusal: error.message };
    throw error;
  }
}

/** A fleet runs few packs, so each payload is made once. */
export function payloadCache(
  packs: Packs,
  makeImage: ImageMaker,
): (rollout: Rollout, report: UpdateReport) => Promise<UpdatePayload> {
  const made = new Map<string, UpdatePayload>();
  return async (rollout, report) => {
    const key = `${rollout.id} ${report.form} ${Buffer.concat([report.pack, report.firmware]).toString("hex")}`;
    const payload = made.get(key) ?? (await make(packs, makeImage, rollout, report));
    // Refusals are not cached, as a sender could name any number of digests.
    if (payload !== "current" && "seal" in payload) made.set(key, payload);
    return payload;
  };
}
