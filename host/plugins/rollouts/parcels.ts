// What a roll-out sends to a receiver, which depends on its kind and on the pack that it runs.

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
import type { Parcel } from "./judge.ts";

export interface Loaded {
  bundle: Bundle;
  kernel: Kernel;
}

/** Makes the image for a device that interprets wasm. It throws an OrixError if there can be none. */
export type ImageMaker = (firmware: Loaded, running: Loaded, next: Loaded) => Promise<Uint8Array>;

async function loadedOf(packs: Packs, digest: Uint8Array): Promise<Loaded> {
  await packs.load([digest]);
  const kernel = packs.kernels(digest);
  if (kernel) return { kernel, bundle: packs.bundle(digest)! };
  throw new OrixError(`its pack, ${hex(digest)}, is not installed on this hub`);
}

function checkCarry(running: Loaded, next: Loaded, forget: string[]): void {
  if (!startsAlike(defaultSide(running.kernel), defaultSide(next.kernel))) throw new OrixError(OTHER_START);
  const losses = unacceptedLosses(running.bundle.schema, next.bundle.schema, forget);
  if (losses) throw new OrixError(`it ${losses}`);
}

async function make(packs: Packs, makeImage: ImageMaker, { terms }: Rollout, report: UpdateReport): Promise<Parcel> {
  const seal = Buffer.from(terms.seals.at(report.form === "gateway" ? -1 : 0)!, "hex");
  const { pack } = statementOf(seal);
  if (sameBytes(pack, report.pack)) return "current";
  try {
    const [running, next] = [await loadedOf(packs, report.pack), await loadedOf(packs, pack)];
    if (report.form === "gateway" && keylessTypes(next.bundle).length)
      throw new OrixError("a gateway needs a @key to name sensors by, and the bundle has none. Sign the pack's source");
    checkCarry(running, next, terms.forget);
    const bytes =
      report.form === "module"
        ? await makeImage(await loadedOf(packs, report.firmware), running, next)
        : next.bundle.bytes;
    return { seal, bytes, digest: sha256(bytes) };
  } catch (error) {
    if (error instanceof WebAssembly.RuntimeError) return { refusal: `the pack traps as it starts: ${error.message}` };
    if (error instanceof OrixError) return { refusal: error.message };
    throw error;
  }
}

/** A fleet runs few packs, so each parcel is made once. */
export function parcelMaker(
  packs: Packs,
  makeImage: ImageMaker,
): (rollout: Rollout, report: UpdateReport) => Promise<Parcel> {
  const made = new Map<string, Parcel>();
  return async (rollout, report) => {
    const key = `${rollout.id} ${report.form} ${Buffer.concat([report.pack, report.firmware]).toString("hex")}`;
    const parcel = made.get(key) ?? (await make(packs, makeImage, rollout, report));
    // A refusal may be of any digest that a sender cares to name.
    if (parcel !== "current" && "seal" in parcel) made.set(key, parcel);
    return parcel;
  };
}
