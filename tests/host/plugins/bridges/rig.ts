// A whole server in this process, from its orix.yaml, with real sockets on loopback and a clock that the test moves.

import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { gunzipSync } from "node:zlib";
import { afterEach, vi } from "vitest";
import { prepare } from "../../../../host/server/config/prepare.ts";
import { serve } from "../../../../host/server/serve.ts";
import { packFromSource } from "../../../packs.ts";
import { stopAll } from "../../../servers.ts";
import { siteClock } from "../../../sites.ts";
import { scratchFolder } from "../../../worlds.ts";

/** One pack for every bridge, since each build takes seconds. */
const bundle = await packFromSource(`namespace plant
enum Mode { Idle, Run = 5, None }
component Door { @input open: bool }
entity Tank {
  @key @capacity(48) id: string,
  @input @unit("°C") @valid(-55, 4000) @stale(2h) temperature: fixed,
  @input @unit("kWh") @valid(0, 1000000) energy: fixed,
  @input pulses: int64,
  @input site: int32,
  @input mode: Mode,
  @input @capacity(48) note: string,
  @input @capacity(24) @encrypted(group: "customer") owner: string,
  door: Door?,
  @unit("°C") half: fixed => temperature / 2,
  @output heater: bool = false,
  @output setpoint: fixed = 5
}
rule too_warm on Tank { when temperature > 50 alarm "Too warm" }
rule opened on Tank { when door.open emit "Opened" }
rule heat on Tank {
  when temperature < 10
  set heater = true
  else set heater = false
}
rule follow on Tank {
  when temperature > -55
  set setpoint = temperature * 2
}`);

const root = scratchFolder();
vi.stubEnv("ORIX_HOME", join(root, "home"));
export const pack = join(root, "tank.bundle");
writeFileSync(pack, bundle.bytes);

/** Among them, pairs that a careless escape would make the same. */
export const NAMES = [
  ...["a b", "a_b", "a-20b", "a:20b", "a,b", "a=b", 'say "hi"', "it's", "a+b", "a#b", "a/b", "a%2Fb", "50% full"],
  ...["a\\", "a\\,b", "a%5C", "Kühlraum 冷蔵庫 🧊", "{{ x }}"],
];

export const closers = [];
afterEach(async () => {
  while (closers.length) await closers.pop()();
  await stopAll();
});

let folders = 0;

export function prepared(bridges, { folder = join(root, `${folders++}`), world = {}, ...more } = {}) {
  mkdirSync(folder, { recursive: true });
  const sources = [{ topic: "s/{id...}" }];
  const config = { name: "site", http: "127.0.0.1:0", broker: { listen: "127.0.0.1:0" }, log: "error", ...more };
  const path = join(folder, "orix.yaml");
  writeFileSync(path, JSON.stringify({ ...config, worlds: { w: { pack, sources, ...world } }, bridges }));
  return prepare(path);
}

export async function start(bridges, { clock = siteClock(), folder = join(root, `${folders++}`), ...more } = {}) {
  /** Moves the clock by `stepMs` at a time, and lets the sockets keep up. */
  async function until(check, stepMs = 0) {
    for (const endMs = Date.now() + 20_000; Date.now() < endMs; await sleep(2)) {
      await clock.pass();
      const result = await check();
      if (result) return result;
      await clock.pass(stepMs);
    }
    throw new Error(`Still waiting for ${check}`);
  }
  async function run(promise, stepMs = 0) {
    let isSettled = false;
    promise
      .catch(() => {})
      .then(() => {
        isSettled = true;
      });
    await until(() => isSettled, stepMs);
    return promise;
  }
  const server = await run(serve(await prepared(bridges, { folder, ...more }), clock));
  server.logger.level = "silent";
  const stop = () => run(server.stop());
  closers.push(stop);
  const { site } = server;
  const { store } = site.context.committer;
  const disk = { isFull: false };
  const commit = store.commit.bind(store);
  store.commit = (...all) => (disk.isFull ? Promise.reject(new Error("disk full")) : commit(...all));
  const rig = {
    ...{ server, site, clock, disk, until, run, stop, folder, acknowledged: 0 },
    healths: server.bridges.healths,
    take(entity, content) {
      const flags = { qos: 1, retained: false, isDuplicate: false, packetId: 0 };
      const payload = Buffer.from(JSON.stringify(content));
      site.context.gateway.take({ topic: `s/${entity}`, payload, ...flags }, () => rig.acknowledged++);
    },
    /** Until every reading so far has been through every consumer. */
    async drain(stepMs = 0) {
      await run(site.context.gateway.seal());
      await until(() => site.outbox.lags.every(({ items }) => items === 0), stepMs);
    },
    /** The site's own that are on, as "LOG ENTITY RULE". */
    alarms: () => site.context.alarms.on.map(({ log, entity, rule }) => `${log} ${entity} ${rule}`),
    notice: (kind, cause) =>
      server.notices.counters.find(({ sample }) => sample.kind === kind && sample.cause === cause)?.sample.reason,
    async again(changed = bridges, changes = {}) {
      await stop();
      return start(changed, { clock, folder, ...more, ...changes });
    },
  };
  return rig;
}

export async function listening(server, port = 0) {
  const sockets = new Set();
  server.on("connection", (socket) => sockets.add(socket.on("error", () => {})));
  await once(server.listen(port, "127.0.0.1"), "listening");
  const cut = () => [...sockets].map((socket) => socket.destroy());
  const close = () => server.close() && cut();
  closers.push(close);
  return { port: server.address().port, cut, close };
}

/** `answer` gives a status and a text for a body. Those of status 204 are kept. */
export async function httpSink() {
  const sink = { url: "", requests: [], bodies: [], answer: (_body) => [204] };
  const server = createServer(async (request, response) => {
    const bytes = Buffer.concat(await request.toArray());
    const body = `${request.headers["content-encoding"] === "gzip" ? gunzipSync(bytes) : bytes}`;
    const [status, text] = await sink.answer(body);
    sink.requests.push({ url: request.url, headers: request.headers });
    if (status === 204) sink.bodies.push(body);
    response.writeHead(status).end(text);
  });
  sink.url = `http://127.0.0.1:${(await listening(server)).port}`;
  return sink;
}
