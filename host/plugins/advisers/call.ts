// The one place where an adviser is called. No message from here holds the URL or a header, which may hold a key.

import { OrixError, UsageError } from "../../base/errors.ts";
import { type Exchange, parseReply } from "./exchange.ts";
import { REPLY_BYTES_MAX } from "./limits.ts";

async function read({ url, headers, body }: Exchange, signal: AbortSignal): Promise<Buffer> {
  // A redirect would take the key, and the question, to a host that nobody configured.
  const response = await fetch(url, { method: body ? "POST" : "GET", headers, body, signal, redirect: "manual" });
  if (!response.ok) {
    await response.body?.cancel();
    throw new OrixError(`It answered with status ${response.status}.`);
  }
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of (response.body ?? []) as AsyncIterable<Uint8Array>) {
    bytes += chunk.length;
    if (bytes > REPLY_BYTES_MAX) throw new UsageError(`The reply has over ${REPLY_BYTES_MAX} bytes.`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** Gives the reply's JSON. It throws a UsageError for a reply that is unfit, and an OrixError if there is none. */
export async function call(exchange: Exchange, signal: AbortSignal): Promise<unknown> {
  try {
    return parseReply(new TextDecoder().decode(await read(exchange, signal)));
  } catch (error) {
    if (error instanceof OrixError) throw error;
    const { name, cause } = error as Error & { cause?: { code?: string } };
    throw new OrixError(`It did not answer (${cause?.code ?? name}).`);
  }
}
