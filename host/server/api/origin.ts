// Guards against cross-site requests and DNS rebinding.

import type { IncomingHttpHeaders } from "node:http";
import { isIP } from "node:net";
import { hostname } from "node:os";
import { HttpError } from "../../base/http-server.ts";

/** Refuses a request that may come from another site's page. `hosts` are further names of this server. */
export function checkOrigin({ host, origin }: IncomingHttpHeaders, hosts: string[]): void {
  const named = hosts.map((each) => each.toLowerCase());
  const machine = hostname().toLowerCase();
  const asked = URL.parse(`http://${host ?? "localhost"}`);
  const name = asked?.hostname ?? "";
  // Whoever owns any other name can point it at this address, and their page is then of the same origin.
  if (!isIP(name.replace(/^\[|\]$/g, "")) && ![...named, "localhost", machine, `${machine}.local`].includes(name)) {
    throw new HttpError(403, `This server is not known as "${name}". Add that name to "http.hosts" in its orix.yaml.`);
  }
  if (origin === undefined) return;
  const from = URL.parse(origin);
  if (from && (from.host === asked?.host || (named.includes(from.hostname) && from.hostname !== name))) return;
  throw new HttpError(403, "Requests from other sites' pages are refused. Call the API from a server or a script.");
}
