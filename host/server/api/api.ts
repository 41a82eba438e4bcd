// The API and the Deck, put together.

import * as z from "zod";
import { type Handler, HttpError } from "../../base/http-server.ts";
import type { Running } from "../running.ts";
import { AccessLog } from "./access-log.ts";
import { authorizer } from "./auth.ts";
import { Histories } from "./histories.ts";
import { Jobs } from "./jobs.ts";
import { Live } from "./live.ts";
import { describeApi } from "./openapi.ts";
import { checkOrigin } from "./origin.ts";
import { readPages } from "./pages.ts";
import { BASE, type Route, route } from "./route.ts";
import { ACCESS_ROUTES } from "./routes/access.ts";
import { ADVISER_ROUTES } from "./routes/advisers.ts";
import { CONTROL_ROUTES } from "./routes/control.ts";
import { PAST_ROUTES } from "./routes/past.ts";
import { PRESENT_ROUTES } from "./routes/present.ts";
import { RECORD_ROUTES } from "./routes/records.ts";
import { ROLLOUT_ROUTES } from "./routes/rollouts.ts";
import { Worlds } from "./worlds.ts";

export interface Api {
  routes: Map<string, Handler>;
  /** For a path of the API that it does not have. */
  unknown: Handler;
  close(): void;
}

export const ROUTES: Route[] = [
  ...PRESENT_ROUTES,
  ...CONTROL_ROUTES,
  ...PAST_ROUTES,
  ...RECORD_ROUTES,
  ...ADVISER_ROUTES,
  ...ACCESS_ROUTES,
  ...ROLLOUT_ROUTES,
  route({
    method: "GET",
    path: "/openapi.json",
    operation: "describe",
    role: "anyone",
    takes: {},
    summary: "This description",
    gives: z.object({ openapi: z.string() }).describe("OpenAPI 3.1"),
    answer: (): { openapi: string } => describeApi(ROUTES),
  }),
];

export function openApi(running: Running): Api {
  const { site, context, config } = running;
  const { files, headers } = readPages();
  const [histories, live, worlds] = [new Histories(context), new Live(site), new Worlds(context)];
  const services = { ...running, histories, live, worlds, accessLog: new AccessLog(config.data), jobs: new Jobs() };
  const authorized = authorizer(services);
  const withHeaders =
    (handler: Handler): Handler =>
    (call) => {
      call.response.setHeaders(new Map(Object.entries(headers)));
      return handler(call);
    };
  const routes = new Map<string, Handler>();
  for (const each of ROUTES) routes.set(`${each.method} ${BASE}${each.path}`, withHeaders(authorized(each)));
  for (const [path, { type, bytes }] of files) {
    const send: Handler = ({ request, response }) => {
      checkOrigin(request.headers, config.http.hosts);
      response.setHeader("content-type", type).end(bytes);
    };
    routes.set(`GET ${path}`, withHeaders(send));
  }
  return {
    routes,
    unknown: withHeaders(() => {
      throw new HttpError(404, `There is no such call. See ${BASE}/openapi.json.`);
    }),
    close(): void {
      histories.close();
      live.close();
    },
  };
}
