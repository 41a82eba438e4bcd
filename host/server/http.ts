// The server's HTTP listener: the routes for monitoring and for commands, and the API and the Deck.

import { createServer } from "node:http";
import { type Handler, HttpError, listen, routeKey, router } from "../base/http-server.ts";
import type { Api } from "./api/api.ts";
import type { ServerContext } from "./context.ts";
import { routesOf } from "./routes.ts";

/** `token` is the data folder's, for commands. */
export async function openHttp(parts: ServerContext, token: string): Promise<{ url: string; close(): Promise<void> }> {
  const { config, site, logger } = parts;
  /** It is loaded when it is first asked for, as it takes memory. */
  let api: Promise<Api> | undefined;
  const routes = new Map<string, Handler>();
  const whenStarted =
    (handler: Handler): Handler =>
    (call) => {
      if (!site.hasStarted) throw new HttpError(503, "The server is starting.");
      return handler(call);
    };
  for (const [key, handler] of routesOf(parts, token)) routes.set(key, whenStarted(handler));
  const otherwise = whenStarted(async (call) => {
    if (!/^\/(?:$|deck\/|api\/)/.test(call.url.pathname))
      throw new HttpError(404, "There is nothing here. Try /healthz.");
    api ??= import("./api/api.ts").then(({ openApi }) => openApi(parts));
    const { routes: more, unknown } = await api;
    for (const [key, handler] of more) routes.set(key, handler);
    return (routes.get(routeKey(call)) ?? unknown)(call);
  });
  const server = createServer(router(routes, otherwise, (error) => logger.error(error)));
  const { address, port } = await listen(server, config.http.listen);
  const host = { "0.0.0.0": "127.0.0.1", "::": "::1" }[address] ?? address;
  return {
    url: `http://${host.includes(":") ? `[${host}]` : host}:${port}`,
    async close(): Promise<void> {
      server.close().closeAllConnections();
      (await api?.catch(() => undefined))?.close();
    },
  };
}
