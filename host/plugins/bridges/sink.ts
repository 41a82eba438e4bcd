// Posts batches to an HTTP endpoint. A batch is either taken, or tried again by the feed, or kept in a file:
// one that will never be taken must neither hold up the rest nor vanish.

import { appendFile, mkdir, stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { gzip } from "node:zlib";
import type { Item } from "../../runtime/outbox/items.ts";
import type { Host, Meter } from "./bridge.ts";
import {
  ANSWER_CHARACTERS_MAX,
  GZIP_BYTES_MIN,
  REFUSED_BYTES_MAX,
  SEARCH_REQUESTS_MAX,
  SINK_MS_MAX,
} from "./limits.ts";

/** These blame what was sent. Any other, such as a wrong token or database, is for someone to put right. */
const FINAL_STATUSES = [400, 413, 422];

export interface Endpoint {
  url: string;
  authorization?: string;
  ca?: string;
}

export interface Format<Entry> {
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

interface Answer {
  status: number;
  text: string;
}

/** Not with fetch, which takes more memory than the server has to spare. An error does not name the URL. */
function post({ url, authorization, ca }: Endpoint, headers: Record<string, string>, body: Buffer): Promise<Answer> {
  const module = url.startsWith("https:") ? "node:https" : "node:http";
  const { request } = process.getBuiltinModule(module as "node:https");
  const options = { method: "POST", ca, headers: authorization ? { ...headers, authorization } : headers };
  return new Promise((resolve, reject) => {
    const fail = ({ code, name }: NodeJS.ErrnoException): void =>
      reject(new Error(`no answer (${code === "ABORT_ERR" ? "timed out" : (code ?? name)})`));
    request(url, { ...options, signal: AbortSignal.timeout(SINK_MS_MAX) }, (response) => {
      let text = "";
      response.setEncoding("utf8").on("data", (chunk) => {
        text = (text + chunk).slice(0, ANSWER_CHARACTERS_MAX);
      });
      response.on("error", fail).on("end", () => resolve({ status: response.statusCode!, text: text.trim() }));
    })
      .on("error", fail)
      .end(body);
  });
}

export class Sink<Entry> {
  private readonly endpoint: Endpoint;
  private readonly format: Format<Entry>;
  private readonly host: Host;
  private readonly meter: Meter;
  private requestsLeft = 0;
  /** Until a sink has taken something, its 400 may as well be for the URL, as with http:// to a port of TLS. */
  private hasTaken = false;

  constructor(endpoint: Endpoint, format: Format<Entry>, host: Host) {
    this.endpoint = endpoint;
    this.format = format;
    this.host = host;
    this.meter = host.meter(new URL(endpoint.url).host);
  }

  /** Rejects if the batch is to be tried again. */
  async send(entries: Entry[]): Promise<void> {
    this.requestsLeft = SEARCH_REQUESTS_MAX;
    try {
      const refusals = await this.offer(entries);
      if (!this.hasTaken) throw new Error(refusals[0].reason);
      for (const refusal of refusals) await this.setAside(refusal);
      this.meter.problem = null;
    } catch (error) {
      this.meter.problem = (error as Error).message;
      throw error;
    }
  }

  /** Halves a refused batch until the entries at fault stand alone. */
  private async offer(entries: Entry[]): Promise<Refusal[]> {
    const { type, isGzipped, bodyOf, isPartial } = this.format;
    const plain = Buffer.from(bodyOf(entries));
    const isPacked = isGzipped && plain.length >= GZIP_BYTES_MIN;
    const headers = { "content-type": type, ...(isPacked ? { "content-encoding": "gzip" } : {}) };
    const body = isPacked ? await promisify(gzip)(plain, { level: 1, chunkSize: 65_536 }) : plain;
    const { status, text } = await post(this.endpoint, headers, body);
    const reason = `it answered ${status} ${text}`.trim();
    if (status >= 200 && status < 300) {
      this.hasTaken = true;
      this.meter.sent += entries.length;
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
    return [...(await this.offer(entries.slice(0, middle))), ...(await this.offer(entries.slice(middle)))];
  }

  private async setAside({ body, entries, reason }: Refusal): Promise<void> {
    const path = join(this.host.data, "refused", this.format.file);
    await mkdir(dirname(path), { recursive: true });
    const hasRoom = ((await stat(path).catch(() => undefined))?.size ?? 0) < REFUSED_BYTES_MAX;
    if (hasRoom) await appendFile(path, body, { flush: true });
    this.meter.refused += entries;
    const fate = hasRoom ? `It is kept in ${path}` : `${path} is full, so it is only in the log`;
    this.host.notify("refusal", this.meter.part, `${reason} to a batch of ${entries}. ${fate}.`);
  }
}
