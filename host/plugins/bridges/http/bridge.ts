// Takes readings that are posted to /TOPIC, as if they had been published on that topic. It has a listener of its own,
// so that sensors can reach it while the API stays on loopback, and its tokens are good for nothing else.

import { hash } from "node:crypto";
import { once } from "node:events";
import { createServer, type Server, type ServerResponse } from "node:http";
import { OrixError } from "../../../base/errors.ts";
import { type HttpCall, HttpError, listen, router } from "../../../base/http-server.ts";
import { rateLimiter } from "../../../base/rate-limiter.ts";
import { PAYLOAD_BYTES_MAX } from "../../../readings/limits.ts";
import { matches } from "../../../sync/topics.ts";
import type { Bridge, BridgeContext } from "../bridge.ts";
import { POST_BURST_SECONDS, POST_CONNECTIONS_MAX, POST_MS_MAX, REASONS_MAX } from "../limits.ts";
import { waitBriefly } from "../shutdown.ts";
import type { HttpPlan } from "./config.ts";
import { payloadOf, tokenOf, topicOf } from "./request.ts";

interface PostResult {
  ok: boolean;
  readings: number;
  refused: string[];
}

/** After these the log has the reading, now or from before, so the sender need do nothing. */
const HARMLESS_CAUSES = ["repeat", "backfill", "bad-time"];
const RETRY_AFTER = { "retry-after": "1" };

/** Answers once the message is on disk. */
function ingest(context: BridgeContext, topic: string, payload: Buffer, response: ServerResponse): Promise<PostResult> {
  const { gateway } = context;
  const count = (): number => gateway.liveWorlds.reduce((sum, { recorder }) => sum + recorder.readings, 0);
  const causes: string[] = [];
  const refused: string[] = [];
  function onRefusal(cause: string, reason: string): void {
    if (causes.push(cause) <= REASONS_MAX) refused.push(`${cause}: ${reason}`);
  }
  return new Promise((resolve, reject) => {
    const late = (): void =>
      reject(new HttpError(503, "The store is slow, so the reading is not safe yet.", RETRY_AFTER));
    const cancel = context.clock.after(POST_MS_MAX, late);
    const before = count();
    const flags = { qos: 1, retained: false, isDuplicate: false, packetId: 0, isBlocking: true };
    gateway.take({ topic, payload, ...flags, onRefusal }, () => {
      cancel();
      const ok = readings > 0 || causes.every((cause) => HARMLESS_CAUSES.includes(cause));
      if (response.headersSent) return;
      if (!ok) response.statusCode = causes.includes("too-fast") ? 429 : 422;
      if (response.statusCode === 429) response.setHeaders(new Map(Object.entries(RETRY_AFTER)));
      resolve({ ok, readings, refused });
    });
    const readings = count() - before;
  });
}

/** Tokens are looked up by digest, so the time taken tells nothing of them. */
function postHandler({ senders, rate }: HttpPlan, context: BridgeContext): (call: HttpCall) => Promise<PostResult> {
  const known = new Map(senders.map((sender) => [hash("sha256", sender.token), sender]));
  const charge = rateLimiter(rate * POST_BURST_SECONDS, rate, () => context.clock.steadyMs());
  return async ({ request, response }) => {
    if (request.method !== "POST" && request.method !== "PUT")
      throw new HttpError(405, "Post a reading to /TOPIC.", { allow: "POST, PUT" });
    const sender = known.get(hash("sha256", tokenOf(request)));
    if (!sender)
      throw new HttpError(401, 'Send a token, as "Authorization: Bearer TOKEN".', {
        "www-authenticate": 'Basic realm="orix"',
      });
    if (charge(sender.token, 1)) throw new HttpError(429, `${sender.name} posts over ${rate} a second.`, RETRY_AFTER);
    const topic = topicOf(request);
    if (topic && !sender.topics.some((filter) => matches(filter, topic)))
      throw new HttpError(403, `${sender.name} may post only to ${sender.topics.join(", ")}.`);
    const { gateway } = context;
    if (!topic || !gateway.liveWorlds.some(({ mapper }) => mapper.entitiesOf(topic).length))
      throw new HttpError(404, "The path is not the topic of any world's source.");
    if ((request.headers["content-encoding"] ?? "identity") !== "identity")
      throw new HttpError(415, "Send the payload uncompressed.");
    const payload = await payloadOf(request);
    if (!payload)
      throw new HttpError(413, `The payload has over ${PAYLOAD_BYTES_MAX >> 10} KiB. Send it in several posts.`);
    if (payload.length === 0) throw new HttpError(400, "The reading goes in the body, which is empty.");
    if (!context.committer.isWorking) throw new HttpError(503, "The store fails. Nothing was taken.", RETRY_AFTER);
    return ingest(context, topic, payload, response);
  };
}

export function open(plan: HttpPlan, context: BridgeContext): Bridge {
  const { listen: address, tls } = plan;
  const health = context.addHealth(`${address.host}:${address.port}`);
  const post = postHandler(plan, context);
  let server: Server | undefined;

  async function answer(call: HttpCall): Promise<PostResult> {
    const { request, response } = call;
    try {
      const result = await post(call);
      health[result.ok ? "taken" : "refused"]++;
      return result;
    } catch (error) {
      health.refused++;
      // The URL is not logged, as it may hold a token.
      if (error instanceof HttpError)
        context.notify("refusal", request.socket.remoteAddress ?? "", `${error.status}: ${error.message}`);
      throw error;
    } finally {
      // Closing spares reading the rest of a body that is refused.
      if (!request.complete || !server!.listening) response.shouldKeepAlive = false;
    }
  }

  return {
    async start(): Promise<void> {
      const options = { requestTimeout: POST_MS_MAX, connectionsCheckingInterval: POST_MS_MAX / 2 };
      server = tls
        ? (await import("node:https")).createServer({ ...options, ...tls, handshakeTimeout: POST_MS_MAX })
        : createServer(options);
      server.maxConnections = POST_CONNECTIONS_MAX;
      server.setTimeout(2 * POST_MS_MAX);
      const onError = (error: unknown): void => context.notify("failure", health.part, `${error}`);
      server.on("request", router(new Map(), answer, onError));
      const { port } = await listen(server, address).catch((error) => {
        throw new OrixError(`${error.message}. Stop what uses that address, or change "bridges.http.listen".`);
      });
      health.part = `${address.host}:${port}`;
    },
    async stop(): Promise<void> {
      if (server?.listening) await waitBriefly(once(server.close(), "close"));
      server?.closeAllConnections();
    },
  };
}
