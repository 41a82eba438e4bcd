// A gateway or hub, put together. It has no socket, file or timer of its own: its clock, store and links are given.

import { OrixError } from "../base/errors.ts";
import { rolloutWatcher } from "../plugins/rollouts/watcher.ts";
import { readAlarms } from "../store/outbox.ts";
import { enrolmentOf, senderKey } from "../sync/credentials.ts";
import { hubMail, type Mail, relayMail, senderMail } from "../sync/mail.ts";
import { Committer, emptyCommit } from "./committer.ts";
import { DiskGuard } from "./disk-guard.ts";
import { isBackup, nameWorlds, saveStart } from "./facts.ts";
import { Forwarder } from "./forwarder.ts";
import { afterUpgrade, clearOrphans } from "./gateway/alarms.ts";
import { Gateway } from "./gateway/gateway.ts";
import { receiveReleases } from "./gateway/releases.ts";
import { States } from "./gateway/states.ts";
import { StoreFailureAlarm } from "./gateway/store-failure-alarm.ts";
import { Hub } from "./hub/hub.ts";
import { Overdue } from "./hub/overdue.ts";
import { startIntake } from "./intake.ts";
import type { SiteOptions } from "./options.ts";
import type { EventItem, OutputItem } from "./outbox/items.ts";
import { Outbox } from "./outbox/outbox.ts";
import { Publisher } from "./outbox/publisher.ts";
import type { Watcher } from "./outbox/watch.ts";
import { Packs } from "./packs.ts";
import { Peers } from "./peers.ts";
import { startRetention } from "./retention.ts";

export class Site {
  readonly options: SiteOptions;
  readonly committer: Committer;
  readonly peers: Peers;
  readonly packs: Packs;
  readonly outbox: Outbox;
  /** Letters to and from its senders, and its upstream hub. */
  readonly below: Mail;
  readonly above: Mail | undefined;
  hasStarted = false;
  gateway!: Gateway;
  hub!: Hub;
  forwarder: Forwarder | undefined;
  private readonly publisher: Publisher;
  private overdue: Overdue | undefined;
  private states: States | undefined;
  private diskGuard: DiskGuard | undefined;
  private storeFailure: StoreFailureAlarm | undefined;
  private worldNames: string[] = [];
  private stopRetention: (() => void) | undefined;

  constructor(options: SiteOptions) {
    const { name, store, clock, bus, upstream, worlds, aloneFor, consumers = [], onNotice, backlogBytes } = options;
    this.options = options;
    this.committer = new Committer(store, clock);
    this.packs = new Packs(store);
    const membership = { name, aloneFor, consumers: consumers.map((each) => each.name) };
    this.peers = new Peers({ store, clock, membership, onNotice });
    this.outbox = new Outbox({ store, clock, onNotice, backlogBytes, committer: this.committer, peers: this.peers });
    this.publisher = new Publisher({ site: name, bus, store, plans: worlds, onNotice });
    const onError = (error: unknown, subject: string): void => {
      const kind = error instanceof OrixError ? "refusal" : "failure";
      onNotice({ kind, cause: "letter", subject, reason: (error as Error).message });
    };
    this.below = hubMail(this.peers.narrow(bus), (enrolment) => this.keyOf(enrolment), onError);
    this.above = upstream && senderMail(upstream.link, upstream.credentials, onError);
    if (this.above) relayMail(this.above, this.below);
  }

  /** Resolves once the worlds are recovered and committed, whether or not any link is up. */
  async start(): Promise<void> {
    const { options, committer, outbox, peers, publisher } = this;
    const { name, store, clock, bus, disk, upstream, onNotice } = options;
    await peers.join();
    const watchers = [outbox.watcher, afterUpgrade(this.onUpgrade), rolloutWatcher, ...(options.watchers ?? [])];
    const restoredAlarms = (await isBackup(store)) ? await readAlarms<EventItem>(store) : undefined;
    await this.openGateway(watchers, restoredAlarms !== undefined);
    const { gateway, worldNames } = this;
    await this.startForwarder();
    const states = new States({ site: name, bus, clock, gateway, periodMs: options.stateMs });
    this.states = states;
    await this.openHub(watchers);
    peers.onChange(() => void committer.probe());
    await peers.start();
    gateway.start();
    await gateway.flush();
    if (peers.isLeader) await clearOrphans(gateway, store, worldNames, clock);
    await gateway.flush();
    if (this.above) receiveReleases(this.above, gateway);
    await startIntake(options, { gateway, committer, peers, outbox, publisher, states, worldNames, restoredAlarms });
    outbox.start();
    this.stopRetention = startRetention(options, gateway, peers);
    this.diskGuard =
      disk && new DiskGuard({ name, store, clock, gateway, disk, onNotice, isCopied: upstream?.join === "history" });
    this.hasStarted = true;
  }

  private async openGateway(watchers: Watcher[], isRestored: boolean): Promise<void> {
    const { options, committer, packs, publisher } = this;
    const { name, store, clock, bus, worlds, consumers = [], guests = [] } = options;
    this.worldNames = await nameWorlds(store, worlds);
    const hold = bus.hold.bind(bus);
    const failSafe = (outputs: OutputItem[]): void => {
      publisher.deliver(outputs).catch(publisher.fail);
      for (const guest of guests) guest.failSafe?.(outputs);
      this.storeFailure?.raise();
    };
    const isDiskFull = (): boolean => this.diskGuard?.isFull === true;
    this.gateway = new Gateway(worlds, {
      ...options,
      committer,
      packs,
      watchers,
      isRestored,
      hold,
      failSafe,
      isDiskFull,
    });
    if (worlds.length)
      this.storeFailure = new StoreFailureAlarm({
        name,
        clock,
        committer,
        gateway: this.gateway,
        consumers: [publisher, ...consumers],
      });
    await this.outbox.open([publisher, ...consumers]);
    await this.gateway.open();
    this.gateway.keep({ ...emptyCommit(), writes: saveStart(this.worldNames) });
  }

  private async startForwarder(): Promise<void> {
    const { store, clock, upstream, onNotice } = this.options;
    const worlds = this.options.worlds.map(({ name }) => name);
    this.forwarder =
      upstream && new Forwarder({ ...upstream, store, committer: this.committer, clock, onNotice, worlds });
    await this.forwarder?.start();
  }

  private async openHub(watchers: Watcher[]): Promise<void> {
    const { store, clock, bus, deviceLink, bundles, overdueMs, onNotice } = this.options;
    const { committer, packs, peers } = this;
    const overdue = new Overdue({
      clock,
      overdueMs,
      isEnrolled: (sender) => this.keyOf(sender) !== undefined,
      owns: (sender) => peers.owns(sender),
      keep: (commit) => this.hub.keep(commit),
    });
    this.overdue = overdue;
    for (const bundle of bundles) await packs.install(bundle);
    this.hub = new Hub({
      store,
      clock,
      committer,
      packs,
      peers,
      watchers,
      bundles: [],
      link: deviceLink ?? bus,
      onNotice: (notice) => this.isEcho(notice.subject) || onNotice(notice),
      keyOf: async (sender) => this.keyOf(sender),
      onHeard: (sender, sign) => overdue.hear(sender, sign),
      onRenew: () => overdue.load(store),
    });
    await this.hub.renew();
  }

  private readonly onUpgrade = (subject: string): void => {
    const { store, clock, onNotice } = this.options;
    if (!this.hasStarted || !this.worldNames.includes(subject)) return;
    clearOrphans(this.gateway, store, this.worldNames, clock).catch((error) =>
      onNotice({ kind: "failure", cause: "store", subject, reason: `${error}` }),
    );
  };

  private keyOf(sender: string): Uint8Array | undefined {
    return this.worldNames.includes(sender) || this.isEcho(sender) ? undefined : senderKey(sender, this.options.keys);
  }

  /** On a broker that it shares with its hub, a gateway hears itself, and would forward that again without end. */
  private isEcho(sender: string): boolean {
    return enrolmentOf(sender) === this.options.upstream?.credentials.name;
  }

  keysChanged(): void {
    this.hub.forgetKeys();
  }

  /** Why it is not taking readings, if it is not. */
  get problem(): string | undefined {
    const failure = this.peers.failure ?? this.committer.failure;
    if (failure) return `the store fails: ${failure}`;
    return this.options.bus.isUp ? undefined : "the broker is not connected";
  }

  /** Seals and commits all that it has taken. It leaves the links and the store open. */
  async stop(): Promise<void> {
    this.stopRetention?.();
    this.states?.stop();
    this.diskGuard?.stop();
    this.storeFailure?.stop();
    await this.peers.stop();
    await this.hub?.stop();
    this.overdue?.stop();
    await this.gateway?.stop();
    this.forwarder?.stop();
    this.outbox.stop();
    await this.committer.commit(emptyCommit()).catch(() => {});
  }
}
