// Checks a file's chain and signature, replays it, and says exactly what that proved.

import { LogFault } from "../fault.ts";
import type { Tally } from "../verify/counts.ts";
import type { Demands, Findings } from "../verify/requirements.ts";
import type { Proof } from "../verify/summary.ts";
import { Sandbox } from "./sandbox.ts";

export type Verification = ({ ok: true } & Proof & Findings) | { ok: false; frame: number; reason: string };

export interface VerifyOptions extends Demands {
  /** The verifier keys to trust. By default, the user's own. */
  keys?: string[];
  /** How long the file's wasm may run without finishing a chunk. */
  patienceMs?: number;
}

export async function verify(path: string, options: VerifyOptions = {}): Promise<Verification> {
  const sandbox = new Sandbox<undefined, Tally>("tally", options.patienceMs);
  let close = (): void => {};
  try {
    // These load while the worker starts.
    const [{ Scan }, { checkSignature, describeProof, trustedKeys }] = await Promise.all([
      import("../file/scan.ts"),
      import("../verify/summary.ts"),
    ]);
    const keys = trustedKeys(options.keys);
    const scan = new Scan(path);
    close = () => scan.close();
    const tallies: Tally[] = [];
    for await (const tally of sandbox.replay(scan, undefined)) tallies.push(tally);
    const proof = describeProof(scan, tallies, checkSignature(scan, keys));
    const { packs, rebuild, witness, kept, seedsOf } = options;
    if (!(packs || rebuild || witness || kept || seedsOf)) return { ok: true, ...proof };
    return {
      ok: true,
      ...proof,
      ...(await (await import("../verify/requirements.ts")).meetDemands(path, scan, keys, options)),
    };
  } catch (error) {
    if (error instanceof LogFault) return { ok: false, frame: error.frame, reason: error.reason };
    throw error;
  } finally {
    close();
    sandbox.close();
  }
}
