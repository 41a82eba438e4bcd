// The one way into the API. It enforces origins, tokens, rate limits, roles, worlds and encrypted groups, and records
// each request before it is answered.

import type { IncomingMessage, ServerResponse } from "node:http";
import * as z from "zod";
import { OrixError } from "../../base/errors.ts";
import { readJson } from "../http.ts";
import type { Access } from "./accesses.ts";
import { COST_OF_REFUSAL } from "./limits.ts";
import { foreignCause } from "./origin.ts";
import { rateLimiter } from "./rates.ts";
import { revealer } from "./reveal.ts";
import { BASE, type Parts, Refusal, type Route, unknownWorld } from "./route.ts";
import { type Grant, grantOf, mayRead, ROLES } from "./tokens.ts";

export type Handler = (request: IncomingMessage, response: ServerResponse, url: URL) => Promise<void>;

export function sendJson(response: ServerResponse, status: number, body: unknown): void {
  response.writeHead(status, { "content-type": "application/json" }).end(`${JSON.stringify(body)}\n`);
}

async function parametersOf(route: Route, request: IncomingMessage, url: URL): Promise<Record<string, unknown>> {
  const given = route.method === "POST" ? await readJson(request) : Object.fromEntries(url.searchParams);
  const { data, error } = z.strictObject(route.takes).safeParse(given);
  if (data) return data;
  const [{ path, message }] = error.issues;
  const takes = Object.keys(route.takes).join(", ") || "nothing";
  throw new Refusal(400, `${path.length ? `${path.join(".")}: ` : ""}${message}. This takes: ${takes}.`);
}

export function gateOf(parts: Parts, routes: Route[]): Handler {
  const { config, accesses, worlds, logger } = parts;
  const charge = rateLimiter(() => performance.now());
  const revealFor = revealer();

  function pay(response: ServerResponse, caller: string, cost: number): void {
    const seconds = charge(caller, cost);
    if (!seconds) return;
    response.setHeader("retry-after", seconds);
    throw new Refusal(429, `Too many requests. Try again in ${seconds} s.`);
  }

  function authorise(route: Route, grant: Grant | undefined, response: ServerResponse, address: string): void {
    if (grant) pay(response, `token ${grant.name}`, route.cost ?? 1);
    else pay(response, `address ${address}`, COST_OF_REFUSAL);
    if (route.role === "anyone") return;
    if (!grant) {
      response.setHeader("www-authenticate", "Bearer");
      throw new Refusal(401, 'This needs a token: send "Authorization: Bearer TOKEN". "orix token add" makes one.');
    }
    if (ROLES.indexOf(grant.role) < ROLES.indexOf(route.role))
      throw new Refusal(403, `This needs the role ${route.role}, and "${grant.name}" has ${grant.role}. Ask an admin.`);
  }

  async function admit(route: Route, access: Access, ...[request, response, url]: Parameters<Handler>): Promise<void> {
    const foreign = foreignCause(request.headers, config.http.hosts);
    if (foreign) throw new Refusal(403, foreign);
    const secret = /^Bearer +(\S+)$/i.exec(request.headers.authorization ?? "")?.[1] ?? "";
    const grant = (await grantOf(parts.store, secret).catch(() => {
      throw new Refusal(503, "The store cannot be reached, so no token can be checked. Try again.");
    }))!;
    access.who = grant?.name ?? null;
    authorise(route, grant, response, access.address);
    if (grant) parts.histories.expect();
    const given = await parametersOf(route, request, url);
    access.parameters = { ...given, secret: undefined, release: undefined };
    const world = given.world as string | undefined;
    // A world that it may not read is answered like one that does not exist.
    if (world !== undefined && !(mayRead(grant, world) && (route.takesSender || (await worlds.has(world)))))
      throw unknownWorld(world);
    accesses.record(access, !grant || (route.method === "GET" && !route.type));
    const visible = async (): Promise<string[]> =>
      world === undefined ? (await worlds.names()).filter((name) => mayRead(grant, name)) : [world];
    const reveal = await revealFor(grant?.groups ?? []);
    const rights = { grant, secret, visible, reveal, mayRead: (name: string) => mayRead(grant, name) };
    const body = await route.answer(given, { ...parts, ...rights, response });
    if (!route.type) sendJson(response, 200, body);
  }

  return async (request, response, url) => {
    const route = routes.find(({ method, path }) => method === request.method && BASE + path === url.pathname);
    if (!route)
      return sendJson(response, 404, { ok: false, reason: `There is no such call. See ${BASE}/openapi.json.` });
    const address = request.socket.remoteAddress ?? "";
    const access: Access = { who: null, address, operation: route.operation, parameters: {}, outcome: "allowed" };
    try {
      await admit(route, access, request, response, url);
    } catch (error) {
      if (response.headersSent) return void response.destroy();
      const status = error instanceof Refusal ? error.status : error instanceof OrixError ? 400 : 500;
      if (status === 500) logger.error(error);
      const reason = status === 500 ? "The server failed. Its log has the cause." : (error as Error).message;
      sendJson(response, status, { ok: false, reason });
      accesses.record({ ...access, outcome: status }, true);
    }
  };
}
