// The route at which a token from `orix airlock share` is redeemed.

import { hash } from "node:crypto";
import { isOffered } from "../../airlock/public.ts";
import { startSubprocess } from "../../base/subprocess.ts";
import { recordAction } from "../../store/leaves.ts";
import type { Store } from "../../store/store.ts";
import type { Answer, Route } from "../http.ts";

const GONE: Answer = { status: 410, body: { ok: false, reason: "The token has been used, or has expired." } };

export function shareRoute(store: Store): Route {
  const redeeming = new Set<string>();
  return {
    access: "open",
    async answer(body: { claim?: unknown } | null): Promise<Answer> {
      const claim = body?.claim;
      // Opening the vault takes a process, which a stranger must not be able to start.
      if (typeof claim !== "string" || redeeming.has(claim) || !isOffered(hash("sha256", claim))) return GONE;
      redeeming.add(claim);
      const worker = startSubprocess<typeof import("../../airlock/share.ts")>("airlock/share.js");
      const offer = await worker.callOnce("redeem", claim).finally(() => redeeming.delete(claim));
      if (!offer) return GONE;
      await recordAction(store, { action: "redeem", who: "", subject: offer.name, detail: "" }, Date.now());
      return { type: "text/plain", body: offer.sealed };
    },
  };
}
