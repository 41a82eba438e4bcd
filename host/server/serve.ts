// `orix serve`: starts the parts that assemble.ts makes, and stops them in the opposite order.

import { randomBytes } from "node:crypto";
import { OrixError } from "../base/errors.ts";
import { type Clock, systemClock } from "../sync/link.ts";
import { doorOf } from "./api/door.ts";
import { type Assembly, assemble, type OnStop } from "./assemble.ts";
import type { Prepared } from "./config/prepare.ts";
import { writeContact } from "./folder.ts";
import { listen } from "./http.ts";
import { followHubs } from "./hubs.ts";
import { routesOf } from "./routes.ts";
import type { Running } from "./running.ts";

export interface Server extends Running {
  httpUrl: string;
  brokerUrl: string;
  /** Seals and commits, and closes everything. */
  stop(): Promise<void>;
}

/** `token` is the administrator's. Gives the URL. */
async function openHttp(running: Running, token: string, onStop: OnStop): Promise<string> {
  const { config, site, logger } = running;
  const door = doorOf(running);
  onStop(door.close);
  const http = await listen({
    ...config.http.listen,
    routes: routesOf(running),
    door,
    hosts: config.http.hosts,
    isReady: () => site.hasStarted,
    tokens: { reader: config.http.token?.text, admin: token },
    onError: (error) => logger.error(error),
  });
  onStop(http.close);
  return http.url;
}

/** Takes up each change to the vault, and to the keys that other hubs share. */
function followKeys({ running, keyring, bus }: Assembly, { stamp }: Prepared, onStop: OnStop): void {
  const { context, notary, notices } = running;
  const onWithdrawn = (): void => {
    context.hub.forgetKeys();
    if ("signInAgain" in bus) bus.signInAgain();
  };
  const keys = keyring.watch(stamp, onWithdrawn, () => void notary.update(), notices.take);
  onStop(keys.stop);
  if (context.peers.isShared) followHubs(context, notary, keys.refresh);
}

async function start(prepared: Prepared, clock: Clock, onStop: OnStop): Promise<Omit<Server, "stop">> {
  const assembly = await assemble(prepared, clock, onStop);
  const { running, brokerUrl } = assembly;
  const token = randomBytes(24).toString("hex");
  const httpUrl = await openHttp(running, token, onStop);
  onStop(() => running.site.stop());
  await running.site.start();
  onStop(
    writeContact(running.config.data, { version: 1, pid: process.pid, url: httpUrl, token }, running.notices.take),
  );
  followKeys(assembly, prepared, onStop);
  return { ...running, httpUrl, brokerUrl: brokerUrl() };
}

export async function serve(prepared: Prepared, clock: Clock = systemClock): Promise<Server> {
  const closers: (() => unknown)[] = [];
  async function stop(): Promise<void> {
    while (closers.length) await closers.pop()!();
  }
  try {
    const server = await start(prepared, clock, (close) => void closers.push(close));
    server.logger.info({ http: server.httpUrl, broker: server.brokerUrl }, "started");
    return { ...server, stop };
  } catch (error) {
    await stop();
    if (!["listen", "getaddrinfo"].includes((error as NodeJS.ErrnoException).syscall!)) throw error;
    throw new OrixError(
      `${(error as Error).message}. Stop what uses that address, or change "http" or "broker.listen".`,
    );
  }
}
