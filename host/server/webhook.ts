// Posts each event to a URL, in order, until it is taken.

import { hash } from "node:crypto";
import { postJson } from "../base/http-client.ts";
import type { OnNotice } from "../runtime/notice.ts";
import type { Consumer } from "../runtime/outbox/consumer.ts";
import type { EventItem } from "../runtime/outbox/items.ts";
import { ANSWER_MS_MAX } from "./limits.ts";

/** These say that this one event is at fault, and would hold up all the others for ever. */
const FINAL_STATUSES = [400, 409, 413, 422];

export function webhook(site: string, url: string, token: string | undefined, onNotice: OnNotice): Consumer {
  const name = `webhook ${new URL(url).host} ${hash("sha256", url).slice(0, 8)}`;
  return {
    name,
    wants: ["event"],
    batch: 1,
    async deliver([item]): Promise<void> {
      const { type: _, ...event } = item as EventItem;
      const headers = { "idempotency-key": `"${event.id}"`, ...(token ? { authorization: `Bearer ${token}` } : {}) };
      const { ok, status } = await postJson(
        url,
        { site, ...event },
        { headers, signal: AbortSignal.timeout(ANSWER_MS_MAX) },
      );
      if (ok) return;
      if (!FINAL_STATUSES.includes(status)) throw new Error(`it answered ${status}`);
      onNotice({
        kind: "refusal",
        cause: "webhook",
        subject: name,
        reason: `it answered ${status} to event ${event.id}`,
      });
    },
  };
}
