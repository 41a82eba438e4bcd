// The route at which a token from `orix airlock share` is redeemed.

import { hash } from "node:crypto";
import { isOffered } from "../../airlock/public.ts";
import { type Handler, HttpError, readJson } from "../../base/http-server.ts";
import { startSubprocess } from "../../base/subprocess.ts";
import { recordAction } from "../../store/leaves.ts";
import type { Store } from "../../store/store.ts";

const GONE = "The token has been used, or has expired.";

export function shareRoute(store: Store): Handler {
  const redeeming = new Set<string>();
  return async ({ request, response }) => {
    const { claim } = Object(await readJson(request));
    // Opening the vault takes a process, which a stranger must not be able to start.
    if (typeof claim !== "string" || redeeming.has(claim) || !isOffered(hash("sha256", claim)))
      throw new HttpError(410, GONE);
    redeeming.add(claim);
    const worker = startSubprocess<typeof import("../../airlock/share.ts")>("airlock/share.js");
    const offer = await worker.callOnce("redeem", claim).finally(() => redeeming.delete(claim));
    if (!offer) throw new HttpError(410, GONE);
    await recordAction(store, { action: "redeem", who: "", subject: offer.name, detail: "" }, Date.now());
    response.setHeader("content-type", "text/plain").end(offer.sealed);
  };
}
