// Makes every part of a server, and gives the site its real store and links. Nothing takes a reading yet.

import { randomBytes } from "node:crypto";
import type { Logger } from "pino";
import { Projections } from "../history/projections/plugin.ts";
import { backlogBytes } from "../plugins/bridges/backlog.ts";
import { openBridges } from "../plugins/bridges/plugin.ts";
import { CheckpointsPlugin } from "../plugins/checkpoints/plugin.ts";
import { RolloutsPlugin } from "../plugins/rollouts/plugin.ts";
import { SettingsPlugin } from "../plugins/settings/plugin.ts";
import type { SiteOptions } from "../runtime/options.ts";
import { Site } from "../runtime/site.ts";
import type { OnDamage } from "../store/driver.ts";
import { openStore } from "../store/open.ts";
import type { Store } from "../store/store.ts";
import type { Clock } from "../sync/link.ts";
import { accessOf } from "./access.ts";
import { diskOf, locationOf } from "./config/place.ts";
import type { Prepared } from "./config/prepare.ts";
import { aloneFor, isOneOfSeveral, statusRestorer } from "./hubs.ts";
import { Keyring } from "./keys/keyring.ts";
import { openBus, openUpstream } from "./links.ts";
import { createLogger, Notices } from "./notices.ts";
import { advisersOf, deviceLinkOf, tracerOf, webhooksOf } from "./optional.ts";
import { refusedPackAlarms } from "./refused-packs.ts";
import type { Running } from "./running.ts";

/** Adds to what is closed when the server stops or fails to start. The last that was added is closed first. */
export type OnStop = (close: () => unknown) => void;

/** What is opened before the site. */
interface Basics {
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
  bus: Links["bus"];
  brokerUrl(): string;
}

async function openBasics({ config, enrolments, own }: Prepared, onStop: OnStop, onDamage: OnDamage): Promise<Basics> {
  const logger = createLogger(config.name, config.log);
  const notices = new Notices(logger);
  onStop(() => notices.close());
  const store = await openStore(locationOf(config), {
    mustMigrate: true,
    onDamage,
    hasRedoLog: Object.keys(config.worlds).length > 0,
  });
  onStop(store.close);
  const keyring = new Keyring(enrolments, own);
  if (isOneOfSeveral(config)) await keyring.share(locationOf(config));
  return { notices, logger, store, keyring };
}

async function openLinks(prepared: Prepared, basics: Basics, site: () => Site, onStop: OnStop): Promise<Links> {
  const { config } = prepared;
  const onNotice = basics.notices.take;
  const signIn = accessOf(prepared, basics.keyring.keys, site);
  const bus = await openBus(config, signIn, onNotice);
  onStop(() => bus.close());
  const upstream = openUpstream(config, onNotice);
  onStop(() => upstream?.link.close());
  const deviceLink = await deviceLinkOf(config, bus, onNotice);
  onStop(() => deviceLink?.close());
  return { bus, upstream, deviceLink };
}

/** Those of a site's options that the configuration and the keys settle. */
export function settingsOf(
  { config, worlds, bundles }: Prepared,
  { store, keyring }: Pick<Basics, "store" | "keyring">,
): Omit<SiteOptions, "clock" | "bus" | "onNotice"> {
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
  };
}

export async function assemble(
  prepared: Prepared,
  clock: Clock,
  onStop: OnStop,
  onDamage: OnDamage,
): Promise<Assembly> {
  const { config } = prepared;
  const basics = await openBasics(prepared, onStop, onDamage);
  const { keyring, notices, logger } = basics;
  const onNotice = notices.take;
  const links = await openLinks(prepared, basics, () => site, onStop);
  const { bus } = links;
  const brokerUrl = (): string => ("url" in bus ? bus.url : config.broker.url!);
  const site: Site = new Site({ ...settingsOf(prepared, basics), ...links, clock, onNotice });
  const { context } = site;
  const { store } = context;

  const settings = new SettingsPlugin(context);
  const bridges = await openBridges(prepared.bridges, { ...context, data: config.data, brokerUrl });
  const checkpoints = new CheckpointsPlugin(context, {
    signer: () => keyring.own.signer,
    enrolled: () => keyring.enrolled,
  });
  const advisers = await advisersOf(config, context);
  const { data, tables = config.packs.length && !config.upstream ? "live" : "asked" } = config;
  const projections = new Projections(context, { data, location: locationOf(config), isLive: tables === "live" });
  site.use(
    settings,
    refusedPackAlarms(context, prepared.refusals),
    ...(await webhooksOf(config)),
    ...bridges.plugins,
    checkpoints,
    new RolloutsPlugin(context, async (...packs) =>
      (await import("../../firmware-sim/update/image.ts")).makeImage(...packs),
    ),
    advisers,
    projections,
    await tracerOf(config, onNotice),
    isOneOfSeveral(config) ? statusRestorer(context) : undefined,
  );

  const upstream = links.upstream?.link;
  const plugins = { checkpoints, bridges, advisers, settings, projections };
  return { running: { config, site, context, store, logger, notices, upstream, ...plugins }, keyring, bus, brokerUrl };
}
