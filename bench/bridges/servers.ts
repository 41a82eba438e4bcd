// A whole server in this process, with one bridge at a time. Readings are handed to the gateway, so the broker's share
// is left out. The HTTP sink and the posting client are in this process too, and count against us.

import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { Agent, createServer, request } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { prepare } from "../../host/server/config/prepare.ts";
import { type Server, serve } from "../../host/server/serve.ts";
import { freePort, startMosquitto, stopAll, until } from "../../tests/servers.ts";

const READINGS = 100_000;
const GROUP = 2000;
const TOKEN = "0123456789abcdef";
const PAYLOADS = Array.from({ length: 31 }, (_, i) => Buffer.from(`{"temperature":${((30 + i) / 10).toFixed(1)}}`));

type With = <Result>(bridges: object, job: (server: Server) => Promise<Result>) => Promise<Result>;

function cpuUs(): number {
  const { user, system } = process.cpuUsage();
  return user + system;
}

async function feed({ site }: Server, entities: number, readings: number): Promise<void> {
  const topics = Array.from({ length: entities }, (_, i) => `s/fridge-${i}`);
  for (let i = 0; i < readings; i++) {
    const [topic, payload] = [topics[i % entities], PAYLOADS[i % PAYLOADS.length]];
    site.context.gateway.take({ topic, payload, qos: 1, retained: false, isDuplicate: false, packetId: 0 }, () => {});
    if (i % GROUP === GROUP - 1) await site.context.committer.flush();
  }
  await site.context.gateway.seal();
}

function drained({ site }: Server): Promise<unknown> {
  return until(() => site.outbox.lags.every(({ items }) => items === 0));
}

async function timeIngest(withServer: With, sinkUrl: string): Promise<void> {
  const cases = {
    none: {},
    "influxdb, down": { influxdb: { url: `http://127.0.0.1:${await freePort()}`, database: "d" } },
    influxdb: { influxdb: { url: sinkUrl, database: "d" } },
    senml: { senml: { url: sinkUrl } },
    sparkplug: { sparkplug: {} },
    "home-assistant": { "home-assistant": {} },
  };
  const rows: Record<string, Record<string, number>> = {};
  for (const entities of [10, 10_000]) {
    for (const [name, bridges] of Object.entries(cases)) {
      const usedUs = await withServer(bridges, async (server) => {
        const settle = (): unknown => name.endsWith("down") || drained(server);
        await feed(server, entities, READINGS / 4);
        await settle();
        if (name === "home-assistant") await announced(server, Math.min(entities, 1000));
        const startUs = cpuUs();
        await feed(server, entities, READINGS);
        await settle();
        return cpuUs() - startUs;
      });
      rows[name] = { ...rows[name], [`${entities} entities`]: Number((usedUs / READINGS).toFixed(2)) };
    }
  }
  console.log("Bridges out: the server's CPU a reading in µs, stored and delivered.");
  console.table(rows);
}

/** The fridge pack makes five fields, two alarms and their two states. */
function announced({ bridges }: Server, entities: number): Promise<unknown> {
  return until(() => bridges.healths[0].sent >= 9 * entities);
}

async function timeDiscovery(withServer: With): Promise<void> {
  const rows: object[] = [];
  for (const entities of [100, 5000]) {
    await withServer({ "home-assistant": { limit: entities } }, async (server) => {
      await feed(server, entities, entities);
      const startUs = cpuUs();
      await announced(server, entities);
      rows.push({ entities, "CPU µs an entity": Math.round((cpuUs() - startUs) / entities) });
    });
  }
  console.log("Home Assistant: announcing new entities, at nine acknowledged messages each.");
  console.table(rows);
}

async function postsASecond(url: string, connections: number): Promise<number> {
  const options = {
    method: "POST",
    agent: new Agent({ keepAlive: true }),
    headers: { authorization: `Bearer ${TOKEN}` },
  };
  const post = (path: string): Promise<void> =>
    new Promise((resolve, reject) => {
      request(url + path, options, (response) => {
        if (response.statusCode! >= 300) reject(new Error(`A post got ${response.statusCode}.`));
        response.resume().on("end", resolve);
      }).end(PAYLOADS[0]);
    });
  let posts = 0;
  for (const seconds of [0.5, 1]) {
    posts = 0;
    const endMs = performance.now() + 1000 * seconds;
    const sensor = async (_: unknown, index: number): Promise<void> => {
      for (; performance.now() < endMs; posts++) await post(`/s/${index}`);
    };
    await Promise.all(Array.from({ length: connections }, sensor));
  }
  options.agent.destroy();
  return posts;
}

async function timePosts(withServer: With, sinkUrl: string): Promise<void> {
  const rows: object[] = [];
  for (const connections of [1, 100]) {
    const orix = await withServer({ http: { listen: "127.0.0.1:0", token: TOKEN, rate: 1_000_000 } }, ({ bridges }) =>
      postsASecond(`http://${bridges.healths[0].part}`, connections),
    );
    rows.push({
      connections,
      "orix, on disk": orix,
      "node:http, discarding": await postsASecond(sinkUrl, connections),
    });
  }
  console.log("HTTP in: posts a second.");
  console.table(rows);
}

export async function timeServers(): Promise<void> {
  const root = mkdtempSync(join(tmpdir(), "orix-bench-"));
  const { env } = process;
  process.env = { ...env, ORIX_HOME: join(root, "home") };
  const sink = createServer((posted, response) => posted.resume().on("end", () => response.writeHead(204).end()));
  await once(sink.listen(0, "127.0.0.1"), "listening");
  const sinkUrl = `http://127.0.0.1:${(sink.address() as AddressInfo).port}`;
  const { url } = await startMosquitto(root, await freePort());
  const withServer: With = async (bridges, job) => {
    const path = join(mkdtempSync(join(root, "site-")), "orix.yaml");
    const worlds = { fridges: { pack: "fridge", sources: [{ topic: "s/{id}" }] } };
    writeFileSync(
      path,
      JSON.stringify({ name: "bench", http: "127.0.0.1:0", broker: { url }, log: "error", worlds, bridges }),
    );
    const server = await serve(await prepare(path));
    server.logger.level = "silent";
    await until(() => !server.site.problem && server.bridges.healths.every(({ problem }) => !problem));
    return job(server).finally(server.stop);
  };
  try {
    await withServer({}, (server) => feed(server, 10, READINGS));
    await timeIngest(withServer, sinkUrl);
    await timeDiscovery(withServer);
    await timePosts(withServer, sinkUrl);
  } finally {
    process.env = env;
    sink.close().closeAllConnections();
    await stopAll();
    rmSync(root, { recursive: true });
  }
}
