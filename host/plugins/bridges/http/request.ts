// The parts of a post: its token, its topic and its payload.

import type { IncomingMessage } from "node:http";
import { readBody } from "../../../base/http-server.ts";
import { PAYLOAD_BYTES_MAX } from "../../../readings/limits.ts";

/** Devices differ in what they can send: a bearer token, a password, or only a URL. */
export function tokenOf({ headers, url }: IncomingMessage): string {
  const [, scheme, given] = /^(bearer|basic) +(\S+)$/i.exec(headers.authorization ?? "") ?? [];
  if (scheme?.toLowerCase() === "basic")
    return Buffer.from(given, "base64")
      .toString()
      .replace(/^[^:]*:/, "");
  // A "+" in a token stays one, as it is pasted into URLs unescaped.
  return given ?? new URLSearchParams(url!.replace(/^[^?]*/, "").replaceAll("+", "%2B")).get("token") ?? "";
}

/** Undefined if the path is no topic. Those that start with "$" are the server's and brokers' own. */
export function topicOf({ url }: IncomingMessage): string | undefined {
  try {
    const topic = decodeURIComponent(/^\/([^?]*?)\/?(?:\?|$)/.exec(url!)![1]);
    return /^[^$]/.test(topic) ? topic : undefined;
  } catch {
    return undefined;
  }
}

/** A form becomes JSON. Its type alone does not tell, as curl and many devices give that to whatever they send. */
function formToJson({ headers }: IncomingMessage, body: Buffer): Buffer {
  const isForm =
    headers["content-type"]?.startsWith("application/x-www-form-urlencoded") &&
    /^[\w.%+-]+=/.test(body.toString("latin1", 0, 256));
  return isForm ? Buffer.from(JSON.stringify(Object.fromEntries(new URLSearchParams(body.toString())))) : body;
}

/** Undefined as soon as it is known to be too long. It rejects if the sender goes away. */
export async function payloadOf(request: IncomingMessage): Promise<Buffer | undefined> {
  const body = await readBody(request, PAYLOAD_BYTES_MAX);
  return body && formToJson(request, body);
}
