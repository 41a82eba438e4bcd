// The one place where an adviser is called. No message from here holds the URL or a header, which may hold a key.

import { OrixError, UsageError } from "../../base/errors.ts";
import { httpRequest } from "../../base/http-client.ts";
import { type Exchange, parseReply } from "./exchange.ts";
import { REPLY_BYTES_MAX } from "./limits.ts";

/** Gives the reply's JSON. It throws a UsageError for a reply that is unfit, and an OrixError if there is none. */
export async function call({ url, headers, body }: Exchange, signal: AbortSignal): Promise<unknown> {
  const response = await httpRequest(url, { headers, body, signal, bodyBytesMax: REPLY_BYTES_MAX }).catch((error) => {
    throw new OrixError(`It gave ${error.message}.`);
  });
  if (!response.ok) throw new OrixError(`It answered with status ${response.status}.`);
  if (response.isTruncated) throw new UsageError(`The reply has over ${REPLY_BYTES_MAX} bytes.`);
  return parseReply(response.text);
}
