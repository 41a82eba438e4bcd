// What the server answers over HTTP.

import type { EventItem } from "../runtime/outbox/items.ts";
import { readAlarms } from "../store/alarms.ts";
import { ACTIONS } from "./actions.ts";
import { healthOf } from "./health.ts";
import type { Route, Routes } from "./http.ts";
import { shareRoute } from "./keys/sharing.ts";
import type { Running } from "./running.ts";

export function routesOf(running: Running): Routes {
  const { site, notices } = running;
  let metrics: Promise<Route["answer"]> | undefined;
  const routes: Record<string, Route> = {
    "GET /healthz": {
      access: "open",
      answer: (_, url) => healthOf(site, url.searchParams.has("strict")),
    },
    "POST /share": shareRoute(running.store),
    "GET /status": {
      access: "reader",
      answer: async () => ({
        body: {
          name: site.context.name,
          hubs: site.context.peers.isShared
            ? {
                count: site.context.peers.count,
                shards: site.context.peers.shards.size,
                isLeader: site.context.peers.isLeader,
              }
            : undefined,
          messages: site.context.gateway.messages,
          commits: site.context.committer.commits,
          worlds: site.context.gateway.liveWorlds.map(({ plan, recorder, world }) => {
            return {
              name: plan.name,
              entities: recorder.roster.known.size,
              readings: recorder.readings,
              frames: world.frames,
            };
          }),
          alarms: await readAlarms<EventItem>(site.context.store).then(
            (stored) => [...site.context.alarms.unsavedOn, ...stored],
            () => null,
          ),
          unacknowledged: site.forwarder?.backlog ?? [],
          undelivered: site.outbox.lags,
          bridges: running.bridges.healths,
          notices: notices.tallies.map(({ count, sample }) => ({ ...sample, count })),
        },
      }),
    },
    "GET /metrics": {
      access: "counts",
      async answer(body, url) {
        metrics ??= import("./metrics.ts").then(({ metricsOf }) => metricsOf(running));
        return (await metrics)(body, url);
      },
    },
  };
  for (const [name, action] of Object.entries(ACTIONS)) {
    routes[`POST /admin/${name}`] = {
      access: "admin",
      answer: async (body) => ({ body: (await action(running, body)) ?? {} }),
    };
  }
  return new Map(Object.entries(routes));
}
