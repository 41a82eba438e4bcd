// The HTTP listener. It checks the tokens of routes.ts, which serve monitoring and commands. The API's are in api/gate.ts.

import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { OrixError } from "../base/errors.ts";
import { isSameSecret } from "./access.ts";
import type { Door } from "./api/door.ts";
import { foreignCause } from "./api/origin.ts";
import { REQUEST_BYTES_MAX } from "./limits.ts";

export interface Answer {
  status?: number;
  /** With a type, the body is text. Otherwise it is sent as JSON. */
  type?: string;
  body: unknown;
}

export interface Route {
  /** open: anyone. counts: `http.token`, if there is one. reader: that token. admin, or any: the data folder's. */
  access: "open" | "counts" | "reader" | "admin";
  /** `body` is the request's JSON. An OrixError becomes a 400. */
  answer(body: never, url: URL): Answer | Promise<Answer>;
}

/** By method and path, as in "GET /healthz". */
export type Routes = Map<string, Route>;

export interface HttpOptions {
  host: string;
  port: number;
  routes: Routes;
  /** The API and the Deck, which have a gate of their own. */
  door: Door;
  /** Further names of this server. */
  hosts: string[];
  isReady(): boolean;
  tokens: { reader?: string; admin: string };
  onError(error: unknown): void;
}

const refusal = (status: number, reason: string): Answer => ({ status, body: { ok: false, reason } });

export async function readJson(request: IncomingMessage): Promise<unknown> {
  let text = "";
  for await (const chunk of request.setEncoding("utf8")) {
    text += chunk;
    if (text.length > REQUEST_BYTES_MAX) throw new OrixError(`The request has over ${REQUEST_BYTES_MAX} bytes.`);
  }
  try {
    return text ? JSON.parse(text) : {};
  } catch {
    throw new OrixError("The request is not JSON.");
  }
}

async function answer(request: IncomingMessage, options: HttpOptions): Promise<Answer> {
  const { routes, tokens, hosts, isReady, onError } = options;
  if (!isReady()) return refusal(503, "The server is starting.");
  const url = URL.parse(request.url!, "http://localhost");
  const route = routes.get(`${request.method === "HEAD" ? "GET" : request.method} ${url?.pathname}`);
  if (!route) return refusal(404, "There is nothing here. Try /healthz.");
  const accepted = route.access === "admin" ? [tokens.admin] : [tokens.admin, tokens.reader];
  const hasToken = accepted.some((token) => token && isSameSecret(request.headers.authorization, `Bearer ${token}`));
  if (route.access !== "open" && !hasToken) {
    if (route.access !== "counts" || tokens.reader)
      return refusal(401, 'This needs a token. Set "http.token", and send it as "Authorization: Bearer TOKEN".');
    const foreign = foreignCause(request.headers, hosts);
    if (foreign) return refusal(403, foreign);
  }
  try {
    return await route.answer((await readJson(request)) as never, url!);
  } catch (error) {
    if (error instanceof OrixError) return refusal(400, error.message);
    onError(error);
    return refusal(500, "The server failed. Its log has the cause.");
  }
}

export async function listen(options: HttpOptions): Promise<{ url: string; close(): void }> {
  const server = createServer(async (request, response) => {
    if (options.isReady() && options.door.take(request, response)) return;
    const { status = 200, type, body } = await answer(request, options);
    response.writeHead(status, { "content-type": type ?? "application/json", "cache-control": "no-store" });
    response.end(type ? (body as string) : `${JSON.stringify(body)}\n`);
  });
  await once(server.listen(options.port, options.host), "listening");
  const { address, port } = server.address() as AddressInfo;
  const host = { "0.0.0.0": "127.0.0.1", "::": "::1" }[address] ?? address;
  return {
    url: `http://${host.includes(":") ? `[${host}]` : host}:${port}`,
    close: () => server.close().closeAllConnections(),
  };
}
