// Takes readings that are posted to /TOPIC, as if they had been published on that topic. It has a listener of its own,
// so that sensors can reach it while the API stays on loopback, and its tokens are good for nothing else.

import { hash } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { OrixError } from "../../../base/errors.ts";
import { PAYLOAD_BYTES_MAX } from "../../../readings/limits.ts";
import { matches } from "../../../sync/topics.ts";
import type { Bridge, BridgeContext } from "../bridge.ts";
import { POST_BURST_MS, POST_CONNECTIONS_MAX, POST_MS_MAX, REASONS_MAX } from "../limits.ts";
import { waitBriefly } from "../shutdown.ts";
import type { HttpPlan, HttpSender } from "./config.ts";
import { payloadOf, tokenOf, topicOf } from "./request.ts";

interface Answer {
  status: number;
  body: object;
  headers?: Record<string, string>;
}

/** After these the log has the reading, now or from before, so the sender need do nothing. */
const KEPT_CAUSES = ["repeat", "backfill", "bad-time"];
const LATER = { "retry-after": "1" };

function refusal(status: number, reason: string, headers?: Record<string, string>): Answer {
  return { status, body: { ok: false, reason }, headers };
}

/** Answers once the message is on disk. */
function take(context: BridgeContext, topic: string, payload: Buffer): Promise<Answer> {
  const { gateway } = context;
  const count = (): number => gateway.liveWorlds.reduce((sum, { recorder }) => sum + recorder.readings, 0);
  const causes: string[] = [];
  const refused: string[] = [];
  function onRefusal(cause: string, reason: string): void {
    if (causes.push(cause) <= REASONS_MAX) refused.push(`${cause}: ${reason}`);
  }
  return new Promise((resolve) => {
    const late = (): void => resolve(refusal(503, "The store is slow, so the reading is not safe yet.", LATER));
    const cancel = context.clock.after(POST_MS_MAX, late);
    const before = count();
    const flags = { qos: 1, retained: false, isDuplicate: false, packetId: 0, isBlocking: true };
    gateway.take({ topic, payload, ...flags, onRefusal }, () => {
      cancel();
      const ok = readings > 0 || causes.every((cause) => KEPT_CAUSES.includes(cause));
      const isFast = !ok && causes.includes("too-fast");
      resolve({ status: ok ? 200 : isFast ? 429 : 422, body: { ok, readings, refused }, headers: isFast ? LATER : {} });
    });
    const readings = count() - before;
  });
}

/** Gives a function that judges a request. Tokens are looked up by digest, so the time taken tells nothing of them. */
function handlerOf({ senders, rate }: HttpPlan, context: BridgeContext): (request: IncomingMessage) => Promise<Answer> {
  const known = new Map<string, HttpSender & { allowedMs: number }>(
    senders.map((sender) => [hash("sha256", sender.token), { ...sender, allowedMs: Number.NEGATIVE_INFINITY }]),
  );
  return async (request) => {
    if (request.method !== "POST" && request.method !== "PUT")
      return refusal(405, "Post a reading to /TOPIC.", { allow: "POST, PUT" });
    const sender = known.get(hash("sha256", tokenOf(request)));
    if (!sender)
      return refusal(401, 'Send a token, as "Authorization: Bearer TOKEN".', {
        "www-authenticate": 'Basic realm="orix"',
      });
    const nowMs = context.clock.steadyMs();
    const allowedMs = Math.max(sender.allowedMs, nowMs) + 1000 / rate;
    if (allowedMs > nowMs + POST_BURST_MS) return refusal(429, `${sender.name} posts over ${rate} a second.`, LATER);
    sender.allowedMs = allowedMs;
    const topic = topicOf(request);
    if (topic && !sender.topics.some((filter) => matches(filter, topic)))
      return refusal(403, `${sender.name} may post only to ${sender.topics.join(", ")}.`);
    const { gateway } = context;
    if (!topic || !gateway.liveWorlds.some(({ mapper }) => mapper.entitiesOf(topic).length))
      return refusal(404, "The path is not the topic of any world's source.");
    if ((request.headers["content-encoding"] ?? "identity") !== "identity")
      return refusal(415, "Send the payload uncompressed.");
    const payload = await payloadOf(request);
    if (!payload) return refusal(413, `The payload has over ${PAYLOAD_BYTES_MAX >> 10} KiB. Send it in several posts.`);
    if (payload.length === 0) return refusal(400, "The reading goes in the body, which is empty.");
    return context.committer.isWorking
      ? take(context, topic, payload)
      : refusal(503, "The store fails. Nothing was taken.", LATER);
  };
}

export function open(plan: HttpPlan, context: BridgeContext): Bridge {
  const { listen, tls } = plan;
  const health = context.addHealth(`${listen.host}:${listen.port}`);
  const handle = handlerOf(plan, context);
  let server: Server | undefined;

  async function answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { status, body, headers } = await handle(request);
    if (status === 200) health.taken++;
    else health.refused++;
    // The URL is not logged, as it may hold a token.
    if ("reason" in body) context.notify("refusal", request.socket.remoteAddress ?? "", `${status}: ${body.reason}`);
    const text = `${JSON.stringify(body)}\n`;
    // Closing spares reading the rest of a body that is refused.
    if (!request.complete || !server!.listening) response.shouldKeepAlive = false;
    response.writeHead(status, {
      "content-type": "application/json",
      "content-length": Buffer.byteLength(text),
      ...headers,
    });
    response.end(text);
  }

  return {
    async start(): Promise<void> {
      const options = { requestTimeout: POST_MS_MAX, connectionsCheckingInterval: POST_MS_MAX / 2 };
      server = tls
        ? (await import("node:https")).createServer({ ...options, ...tls, handshakeTimeout: POST_MS_MAX })
        : createServer(options);
      server.maxConnections = POST_CONNECTIONS_MAX;
      server.setTimeout(2 * POST_MS_MAX);
      server.on("request", (request, response) =>
        answer(request, response).catch((error) => {
          if (!request.errored) context.notify("failure", health.part, `${error}`);
          response.destroy();
        }),
      );
      await once(server.listen(listen.port, listen.host), "listening").catch((error) => {
        throw new OrixError(`${error.message}. Stop what uses that address, or change "bridges.http.listen".`);
      });
      health.part = `${listen.host}:${(server.address() as AddressInfo).port}`;
    },
    async stop(): Promise<void> {
      if (server?.listening) await waitBriefly(once(server.close(), "close"));
      server?.closeAllConnections();
    },
  };
}
