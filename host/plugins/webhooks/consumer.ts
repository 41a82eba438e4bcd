// Posts each event to a URL, one at a time.

import { hash } from "node:crypto";
import { postJson } from "../../base/http-client.ts";
import type { Consumer } from "../../runtime/outbox/consumer.ts";
import { type EventItem, payloadOf } from "../../runtime/outbox/items.ts";
import { ANSWER_MS_MAX } from "./limits.ts";

/** These blame the one event, so later ones need not wait for it. */
const REFUSALS = [400, 409, 413, 422];

export function webhook(site: string, url: string, token: string | undefined): Consumer {
  return {
    name: `webhook ${new URL(url).host} ${hash("sha256", url).slice(0, 8)}`,
    wants: ["event"],
    batch: 1,
    async deliver(items, refuse): Promise<void> {
      for (const event of items as EventItem[]) {
        const headers = { "idempotency-key": `"${event.id}"`, ...(token ? { authorization: `Bearer ${token}` } : {}) };
        const signal = AbortSignal.timeout(ANSWER_MS_MAX);
        const { ok, status } = await postJson(url, payloadOf(site, event), { headers, signal });
        if (REFUSALS.includes(status)) refuse(event, `it answered ${status} to event ${event.id}`);
        else if (!ok) throw new Error(`it answered ${status}`);
      }
    },
  };
}
