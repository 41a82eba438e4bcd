// Posts each event to a URL, in order, until it is taken.

import { hash } from "node:crypto";
import type { OnNotice } from "../runtime/notice.ts";
import type { EventItem } from "../runtime/outbox/items.ts";
import type { Consumer } from "../runtime/outbox/outbox.ts";
import { ANSWER_MS_MAX } from "./limits.ts";

/** These say that this one event is at fault, and would hold up all the others for ever. */
const FINAL_STATUSES = [400, 409, 413, 422];

/** Gives the status. An error names the cause and not the URL, which may hold a secret. */
export async function postJson(url: string, body: unknown, headers: Record<string, string> = {}): Promise<number> {
  const request = {
    method: "POST",
    body: JSON.stringify(body),
    headers: { "content-type": "application/json", ...headers },
  };
  try {
    const response = await fetch(url, { ...request, redirect: "manual", signal: AbortSignal.timeout(ANSWER_MS_MAX) });
    await response.body?.cancel();
    return response.status;
  } catch (error) {
    const { name, cause } = error as Error & { cause?: { code?: string } };
    throw new Error(`no answer (${cause?.code ?? name})`);
  }
}

export function webhook(site: string, url: string, token: string | undefined, onNotice: OnNotice): Consumer {
  const name = `webhook ${new URL(url).host} ${hash("sha256", url).slice(0, 8)}`;
  return {
    name,
    wants: ["event"],
    batch: 1,
    async deliver([item]): Promise<void> {
      const { type: _, ...event } = item as EventItem;
      const headers = { "idempotency-key": `"${event.id}"`, ...(token ? { authorization: `Bearer ${token}` } : {}) };
      const status = await postJson(url, { site, ...event }, headers);
      if (status >= 200 && status < 300) return;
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
