// Makes every part of a server, and gives the site its real store and links. Nothing takes a reading yet.

import { randomBytes } from "node:crypto";
import type { Logger } from "pino";
import { backlogBytes } from "../plugins/bridges/backlog.ts";
import { openBridges } from "../plugins/bridges/open.ts";
import { Notary } from "../plugins/checkpoints/notary.ts";
import { Control } from "../plugins/settings/control.ts";
import type { SiteOptions } from "../runtime/options.ts";
import { Site } from "../runtime/site.ts";
import { openStore } from "../store/open.ts";
import type { Store } from "../store/store.ts";
import type { Clock } from "../sync/link.ts";
import { accessOf } from "./access.ts";
import { diskOf, locationOf, refuseUnmoved } from "./config/place.ts";
import type { Prepared } from "./config/prepare.ts";
import { claimFolder } from "./folder.ts";
import { aloneFor, isOneOfSeveral, statusKeeper } from "./hubs.ts";
import { Keyring } from "./keys/keyring.ts";
import { openBus, openUpstream } from "./links.ts";
import { createLogger, Notices } from "./notices.ts";
import { advisersOf, deviceLinkOf, followerOf, tracerOf, webhooksOf } from "./optional.ts";
import type { Running } from "./running.ts";
import { Surveying } from "./surveying.ts";

/** Adds to what is closed when the server stops or fails to start. The last that was added is closed first. */
export type OnStop = (close: () => unknown) => void;

/** What the other parts stand on. */
interface Ground {
  notices: Notices;
  logger: Logger;
  store: Store;
  keyring: Keyring;
}

interface Links {
  bus: Awaited<ReturnType<typeof openBus>>;
  upstream: ReturnType<typeof openUpstream>;
  deviceLink: SiteOptions["deviceLink"];
}

export interface Assembly {
  running: Running;
  keyring: Keyring;
  surveying: Surveying;
  bus: Links["bus"];
  brokerUrl(): string;
}

async function openGround({ config, enrolments, own }: Prepared, onStop: OnStop): Promise<Ground> {
  const logger = createLogger(config.name, config.log);
  const notices = new Notices(logger);
  onStop(() => notices.close());
  onStop(claimFolder(config.data));
  refuseUnmoved(config);
  const store = await openStore(locationOf(config), { mustMigrate: true });
  onStop(store.close);
  const keyring = new Keyring(enrolments, own);
  if (isOneOfSeveral(config)) await keyring.share(locationOf(config));
  return { notices, logger, store, keyring };
}

async function openLinks(prepared: Prepared, ground: Ground, site: () => Site, onStop: OnStop): Promise<Links> {
  const { config } = prepared;
  const onNotice = ground.notices.take;
  const signIn = accessOf(prepared, ground.keyring.keys, site);
  const bus = await openBus(config, signIn, onNotice);
  onStop(() => bus.close());
  const upstream = openUpstream(config, onNotice);
  onStop(() => upstream?.link.close());
  const deviceLink = await deviceLinkOf(config, bus, onNotice);
  onStop(() => deviceLink?.close());
  return { bus, upstream, deviceLink };
}

/** Those of a site's options that the configuration and the keys settle. */
function settingsOf(
  { config, worlds, bundles }: Prepared,
  { store, keyring, notices }: Ground,
): Omit<SiteOptions, "clock" | "bus"> {
  return {
    name: config.name,
    store,
    worlds,
    bundles,
    keys: keyring.keys,
    groupKeys: keyring.groupKeys,
    hasUpstream: Boolean(config.upstream),
    signers: config.upstream?.signers,
    aloneFor: aloneFor(config),
    lingerMs: config.commit,
    stateMs: config.state,
    overdueMs: config.overdue,
    retentionMs: config.retention,
    backlogBytes: () => backlogBytes(config),
    disk: config.store ? undefined : () => diskOf(config.data),
    seed: () => randomBytes(8).readBigUInt64LE() >> 1n,
    onNotice: notices.take,
  };
}

export async function assemble(prepared: Prepared, clock: Clock, onStop: OnStop): Promise<Assembly> {
  const { config } = prepared;
  const { name, data } = config;
  const ground = await openGround(prepared, onStop);
  const { store, keyring, notices, logger } = ground;
  const onNotice = notices.take;
  // The site is made of these parts, so they can reach it only later.
  const getSite = (): Site => site;
  const links = await openLinks(prepared, ground, getSite, onStop);
  const { bus } = links;
  const brokerUrl = (): string => ("url" in bus ? bus.url : config.broker.url!);
  const bridges = await openBridges(prepared.bridges, { name, data, clock, onNotice, brokerUrl, site: getSite });
  const surveying = new Surveying(store, locationOf(config), onNotice);
  onStop(() => surveying.stop());
  const advisers = await advisersOf(prepared, store, getSite);

  const site: Site = new Site({
    ...settingsOf(prepared, ground),
    ...links,
    clock,
    consumers: [...(await webhooksOf(config, onNotice)), ...bridges.consumers],
    guests: isOneOfSeveral(config) ? [...bridges.all, statusKeeper(name, bus)] : bridges.all,
    watchers: [surveying.watch, advisers?.watcher, await tracerOf(config, onNotice)].filter(
      (each) => each !== undefined,
    ),
  });

  const follower = await followerOf(config, onNotice);
  onStop(() => follower?.stop());
  if (follower) site.committer.finishers.push(follower.finisher);
  const notary = new Notary(site, { signer: () => keyring.own.signer, enrolled: () => keyring.enrolled });
  const control = new Control(site);
  const upstream = links.upstream?.link;
  const running = { config, site, notary, bridges, advisers, control, follower, store, logger, notices, upstream };
  return { running, keyring, surveying, bus, brokerUrl };
}
