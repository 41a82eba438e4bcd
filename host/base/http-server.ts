// The one HTTP router: handlers by method and path, whose results and errors become JSON responses.

import { once } from "node:events";
import type { IncomingMessage, RequestListener, Server, ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { OrixError } from "./errors.ts";

/** A JSON request is a few names, a query or a release. */
const JSON_BYTES_MAX = 1024 * 1024;

export interface HttpCall {
  request: IncomingMessage;
  response: ServerResponse;
  url: URL;
}

/** What it gives is sent as JSON, unless it has begun a response of its own. */
export type Handler = (call: HttpCall) => unknown;

/** It is sent as `{ok: false, reason}`. So is any other OrixError, with the status 400. */
export class HttpError extends OrixError {
  readonly status: number;
  readonly headers: Record<string, string>;
  constructor(status: number, reason: string, headers: Record<string, string> = {}) {
    super(reason);
    this.status = status;
    this.headers = headers;
  }
}

export function statusOf(error: unknown): number {
  return error instanceof HttpError ? error.status : error instanceof OrixError ? 400 : 500;
}

/** Undefined as soon as it is known to be too long. It rejects if the sender goes away. */
export function readBody(request: IncomingMessage, bytesMax: number): Promise<Buffer | undefined> {
  return new Promise((resolve, reject) => {
    if (Number(request.headers["content-length"]) > bytesMax) return resolve(undefined);
    const chunks: Buffer[] = [];
    let bytes = 0;
    request.on("data", (chunk: Buffer) => {
      bytes += chunk.length;
      if (bytes > bytesMax) resolve(undefined);
      else chunks.push(chunk);
    });
    request.on("error", reject).on("end", () => resolve(Buffer.concat(chunks)));
  });
}

export async function readJson(request: IncomingMessage): Promise<unknown> {
  const body = await readBody(request, JSON_BYTES_MAX);
  if (!body) throw new OrixError(`The request has over ${JSON_BYTES_MAX} bytes.`);
  try {
    return body.length ? JSON.parse(body.toString()) : {};
  } catch {
    throw new OrixError("The request is not JSON.");
  }
}

/** Such as "GET /healthz". */
export function routeKey({ request: { method }, url }: HttpCall): string {
  return `${method === "HEAD" ? "GET" : method} ${url.pathname}`;
}

/**
 * `routes` go by `routeKey`, and `otherwise` takes all other requests.
 * `onError` gets the errors that are the server's fault, of which the client learns nothing.
 */
export function router(
  routes: ReadonlyMap<string, Handler>,
  otherwise: Handler,
  onError: (error: unknown) => void,
): RequestListener {
  return async (request, response) => {
    const url = URL.parse(request.url!, "http://localhost") ?? new URL("http://localhost/unreadable");
    const call = { request, response, url };
    response.setHeader("cache-control", "no-store");
    let body: unknown;
    try {
      body = await (routes.get(routeKey(call)) ?? otherwise)(call);
    } catch (error) {
      if (response.headersSent || request.errored) return void response.destroy();
      response.statusCode = statusOf(error);
      if (response.statusCode === 500) onError(error);
      if (error instanceof HttpError) response.setHeaders(new Map(Object.entries(error.headers)));
      const reason = error instanceof OrixError ? error.message : "The server failed. Its log has the cause.";
      body = { ok: false, reason };
    }
    if (!response.headersSent) response.setHeader("content-type", "application/json").end(`${JSON.stringify(body)}\n`);
  };
}

/** Gives the address that it has, whose port the system chooses if it is given 0. */
export async function listen(server: Server, { host, port }: { host: string; port: number }): Promise<AddressInfo> {
  await once(server.listen(port, host), "listening");
  return server.address() as AddressInfo;
}
