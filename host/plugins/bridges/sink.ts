// Posts batches to an HTTP endpoint. A batch is either taken, or tried again by the outbox, or kept in a file:
// one that will never be taken must neither hold up the rest nor vanish.

import { appendFile, mkdir, stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { gzip } from "node:zlib";
import { httpRequest } from "../../base/http-client.ts";
import type { Item } from "../../runtime/outbox/items.ts";
import { INCIDENT_MS } from "../../runtime/site-alarms.ts";
import type { BridgeContext } from "./bridge.ts";
import type { BridgeHealth } from "./health.ts";
import { ANSWER_BYTES_MAX, GZIP_BYTES_MIN, REFUSED_BYTES_MAX, SEARCH_REQUESTS_MAX, SINK_MS_MAX } from "./limits.ts";

/** These blame what was sent. Any other, such as a wrong token or database, is for someone to put right. */
const FINAL_STATUSES = [400, 413, 422];

export interface SinkEndpoint {
  url: string;
  authorization?: string;
  ca?: string;
}

export interface SinkFormat<Entry> {
  type: string;
  isGzipped: boolean;
  /** The name of the file under refused/ in the data folder. */
  file: string;
  /** It ends with a newline. */
  bodyOf(entries: Entry[]): string;
  /** Whether a refusal says that the sink has kept all that it could. */
  isPartial?(answer: string): boolean;
}

export function sinkWants({ derived }: { derived: boolean }): Item["type"][] {
  return ["readings", "outputs", "event", ...(derived ? (["derived"] as const) : [])];
}

interface Refusal {
  body: Buffer;
  entries: number;
  reason: string;
}

export class HttpSink<Entry> {
  private readonly endpoint: SinkEndpoint;
  private readonly format: SinkFormat<Entry>;
  private readonly context: BridgeContext;
  private readonly health: BridgeHealth;
  private requestsLeft = 0;
  /** Until a sink has taken something, a 400 may be about the URL and not the data, as with http:// to a TLS port. */
  private hasTaken = false;

  constructor(endpoint: SinkEndpoint, format: SinkFormat<Entry>, context: BridgeContext) {
    this.endpoint = endpoint;
    this.format = format;
    this.context = context;
    this.health = context.addHealth(new URL(endpoint.url).host);
  }

  /** Rejects if the batch is to be tried again. */
  async send(entries: Entry[]): Promise<void> {
    this.requestsLeft = SEARCH_REQUESTS_MAX;
    try {
      const refusals = await this.post(entries);
      if (!this.hasTaken) throw new Error(refusals[0].reason);
      for (const refusal of refusals) await this.setAside(refusal);
      this.health.problem = null;
    } catch (error) {
      this.health.problem = (error as Error).message;
      throw error;
    }
  }

  /** Halves a refused batch until the entries at fault stand alone. */
  private async post(entries: Entry[]): Promise<Refusal[]> {
    const { type, isGzipped, bodyOf, isPartial } = this.format;
    const { url, authorization, ca } = this.endpoint;
    const plain = Buffer.from(bodyOf(entries));
    const isPacked = isGzipped && plain.length >= GZIP_BYTES_MIN;
    const headers = {
      "content-type": type,
      ...(isPacked ? { "content-encoding": "gzip" } : {}),
      ...(authorization ? { authorization } : {}),
    };
    const body = isPacked ? await promisify(gzip)(plain, { level: 1, chunkSize: 65_536 }) : plain;
    const limits = { signal: AbortSignal.timeout(SINK_MS_MAX), bodyBytesMax: ANSWER_BYTES_MAX };
    const { ok, status, text } = await httpRequest(url, { headers, body, ca, ...limits });
    const reason = `it answered ${status} ${text.trim()}`.trim();
    if (ok) {
      this.hasTaken = true;
      this.health.sent += entries.length;
      return [];
    }
    if (!FINAL_STATUSES.includes(status)) throw new Error(reason);
    const isPartlyKept = isPartial?.(text) === true;
    this.hasTaken ||= isPartlyKept;
    // A batch that is only too long is worth any number of requests.
    if (entries.length === 1 || isPartlyKept || (status !== 413 && this.requestsLeft <= 0))
      return [{ body: plain, entries: entries.length, reason }];
    if (status !== 413) this.requestsLeft -= 2;
    const middle = entries.length >> 1;
    return [...(await this.post(entries.slice(0, middle))), ...(await this.post(entries.slice(middle)))];
  }

  private async setAside({ body, entries, reason }: Refusal): Promise<void> {
    const path = join(this.context.data, "refused", this.format.file);
    await mkdir(dirname(path), { recursive: true });
    const hasRoom = ((await stat(path).catch(() => undefined))?.size ?? 0) < REFUSED_BYTES_MAX;
    if (hasRoom) await appendFile(path, body, { flush: true });
    this.health.refused += entries;
    const fate = hasRoom ? `It is kept in ${path}` : `${path} is full, so it is only in the log`;
    const refusal = `${reason} to a batch of ${entries}. ${fate}.`;
    this.context.notify("refusal", this.health.part, refusal);
    const message = `${this.health.name} refuses data: ${refusal}`;
    this.context.alarms.raise({ rule: "bridge_refused", entity: this.health.name, message, lastsMs: INCIDENT_MS });
  }
}
