// Posts batches to an HTTP endpoint. The outbox retries a batch that fails. Entries that the endpoint will never accept
// go to a dead-letter file, so that they neither block the rest nor vanish.

import { appendFile, mkdir, stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { gzip } from "node:zlib";
import { httpRequest } from "../../base/http-client.ts";
import { INCIDENT_MS } from "../../runtime/alarms/site-alarms.ts";
import type { Item } from "../../runtime/outbox/items.ts";
import type { BridgeContext } from "./bridge.ts";
import type { BridgeHealth } from "./health.ts";
import { BISECT_REQUESTS_MAX, GZIP_BYTES_MIN, REFUSED_BYTES_MAX, RESPONSE_BYTES_MAX, SINK_MS_MAX } from "./limits.ts";

/** These mean that the data is at fault. Any other, as for a wrong token or database, is retried until it is fixed. */
const BAD_DATA_STATUSES = [400, 413, 422];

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

export function sinkItemTypes({ derived }: { derived: boolean }): Item["type"][] {
  return ["readings", "outputs", "event", ...(derived ? (["derived"] as const) : [])];
}

interface RefusedBatch {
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
  /** Until a sink has accepted something, a 400 may be about the URL, not the data, as with http:// to a TLS port. */
  private hasAccepted = false;

  constructor(endpoint: SinkEndpoint, format: SinkFormat<Entry>, context: BridgeContext) {
    this.endpoint = endpoint;
    this.format = format;
    this.context = context;
    this.health = context.addHealth(new URL(endpoint.url).host);
  }

  /** Rejects if the batch is to be tried again. */
  async send(entries: Entry[]): Promise<void> {
    this.requestsLeft = BISECT_REQUESTS_MAX;
    try {
      const refusals = await this.post(entries);
      if (!this.hasAccepted) throw new Error(refusals[0].reason);
      for (const refusal of refusals) await this.deadLetter(refusal);
      this.health.problem = null;
    } catch (error) {
      this.health.problem = (error as Error).message;
      throw error;
    }
  }

  /** Bisects a refused batch to find the entries at fault. */
  private async post(entries: Entry[]): Promise<RefusedBatch[]> {
    const { type, isGzipped, bodyOf, isPartial } = this.format;
    const { url, authorization, ca } = this.endpoint;
    const plain = Buffer.from(bodyOf(entries));
    const isCompressed = isGzipped && plain.length >= GZIP_BYTES_MIN;
    const headers = {
      "content-type": type,
      ...(isCompressed ? { "content-encoding": "gzip" } : {}),
      ...(authorization ? { authorization } : {}),
    };
    const body = isCompressed ? await promisify(gzip)(plain, { level: 1, chunkSize: 65_536 }) : plain;
    const limits = { signal: AbortSignal.timeout(SINK_MS_MAX), bodyBytesMax: RESPONSE_BYTES_MAX };
    const { ok, status, text } = await httpRequest(url, { headers, body, ca, ...limits });
    const reason = `it answered ${status} ${text.trim()}`.trim();
    if (ok) {
      this.hasAccepted = true;
      this.health.sent += entries.length;
      return [];
    }
    if (!BAD_DATA_STATUSES.includes(status)) throw new Error(reason);
    const isPartlyKept = isPartial?.(text) === true;
    this.hasAccepted ||= isPartlyKept;
    // A batch that is only too long is worth any number of requests.
    if (entries.length === 1 || isPartlyKept || (status !== 413 && this.requestsLeft <= 0))
      return [{ body: plain, entries: entries.length, reason }];
    if (status !== 413) this.requestsLeft -= 2;
    const middle = entries.length >> 1;
    return [...(await this.post(entries.slice(0, middle))), ...(await this.post(entries.slice(middle)))];
  }

  private async deadLetter({ body, entries, reason }: RefusedBatch): Promise<void> {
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
