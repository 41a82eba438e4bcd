// Takes devices' messages from a link, checks and replays them, commits them in groups, and only then acknowledges.

import { Retry } from "../../base/retry.ts";
import type { Bundle } from "../../pack/bundle.ts";
import type { Store } from "../../store/store.ts";
import { enrolmentOf } from "../../sync/credentials.ts";
import type { Clock, Link } from "../../sync/link.ts";
import { pieceJoiner } from "../../sync/pieces.ts";
import { ALL_UP, deviceOf, shardOfTopic, topicOf } from "../../sync/topics.ts";
import type { World } from "../../world/world.ts";
import type { Commit } from "../commit.ts";
import { Committer } from "../committer.ts";
import { RETRY_MS_FIRST } from "../limits.ts";
import type { OnNotice } from "../notice.ts";
import type { OnFrame } from "../outbox/log-appender.ts";
import { Packs } from "../packs.ts";
import type { Cluster } from "./cluster.ts";
import { COMMIT_MESSAGES_MAX, GROUP_MS_MAX, LANES, QUEUE_BYTES_MAX, SENDER_BYTES_MAX } from "./limits.ts";
import { SenderSession, type SenderSessionParts } from "./sender-session.ts";
import { WriteBuffer } from "./write-buffer.ts";

export interface HubOptions {
  store: Store;
  link: Link;
  clock: Clock;
  /** Packs to install. The hub runs only these, and those that were installed in its store before. */
  bundles: Bundle[];
  keyOf(device: string): Uint8Array | undefined | Promise<Uint8Array | undefined>;
  onNotice: OnNotice;
  onHeard?: SenderSessionParts["onHeard"];
  onFrame?: OnFrame;
  /** A site's own, which its worlds share. */
  committer?: Committer;
  packs?: Packs;
  cluster?: Cluster;
  /** Called between groups, with nothing uncommitted, after `renew` or a failure. */
  onRenew?(): Promise<void>;
}

interface Arrival {
  topic: string;
  payload: Uint8Array;
}

export class Hub {
  /** After `start`: resolves once its link is up and the hub is listening. */
  ready!: Promise<void>;
  private readonly options: HubOptions;
  private readonly batch: WriteBuffer;
  private readonly parts: SenderSessionParts;
  /** By their topic. */
  private readonly devices = new Map<string, SenderSession>();
  private readonly queue: Arrival[] = [];
  private queuedBytes = 0;
  private working: Promise<void> | undefined;
  /** As they were at the last renewal. */
  private shards: ReadonlySet<number> | undefined;
  private readonly onRenewed: (() => void)[] = [];
  private isStale = false;
  private areKeysStale = false;
  private readonly retry: Retry;
  private isStopped = false;

  constructor(options: HubOptions) {
    const {
      store,
      clock,
      onFrame = (): void => {},
      packs = new Packs(store),
      committer = new Committer(store, clock),
    } = options;
    this.options = options;
    this.retry = new Retry(clock, RETRY_MS_FIRST);
    this.batch = new WriteBuffer(committer);
    this.parts = { ...options, onFrame, packs, batch: this.batch, join: pieceJoiner() };
  }

  async start(): Promise<void> {
    const { bundles, cluster, link } = this.options;
    for (const bundle of bundles) await this.parts.packs.install(bundle);
    cluster?.onChange(() => this.renew());
    this.ready = new Promise((resolve) =>
      (cluster?.narrow(link) ?? link).subscribe(ALL_UP, this.receive.bind(this), resolve),
    );
    if (this.options.onRenew) await this.renew();
  }

  private refuse(subject: string, cause: string, reason: string): void {
    this.options.onNotice({ kind: "refusal", cause, subject, reason });
  }

  private receive(topic: string, payload: Uint8Array): void {
    if (this.isStopped) return;
    if (this.queuedBytes + payload.length > QUEUE_BYTES_MAX) {
      this.refuse(deviceOf(topic, "up") ?? topic, "queue-full", "the queue is full");
      return;
    }
    this.queue.push({ topic, payload });
    this.queuedBytes += payload.length;
    this.working ??= this.work();
  }

  /** Resolves when every message so far is dealt with. */
  async idle(): Promise<void> {
    await this.working;
  }

  /** Takes no more messages. Their senders will send them again. */
  stop(): Promise<void> {
    this.isStopped = true;
    this.queue.length = 0;
    this.retry.stop();
    return this.idle();
  }

  /** The world of a sender's newest log, if it has been heard since the hub started. */
  worldOf(name: string): World | undefined {
    return this.devices.get(topicOf(name, "up"))?.logs.newest.world;
  }

  /** To be called when a key has been replaced or revoked. */
  forgetKeys(): void {
    this.areKeysStale = true;
    void this.renew();
  }

  /** Commits these with the next group. They are lost if that fails, or if the hub has lost its shards by then. */
  add(commit: Partial<Commit>): void {
    this.batch.add(commit);
    if (!this.isStopped) this.working ??= this.work();
  }

  /** Resolves once it has finished with the senders that it no longer owns, and has forgotten them. */
  renew(): Promise<void> {
    if (this.isStopped) return this.idle();
    this.isStale = true;
    this.working ??= this.work();
    return new Promise((resolve) => this.onRenewed.push(resolve));
  }

  private owns(topic: string): boolean {
    return this.shards?.has(shardOfTopic(topic)) ?? true;
  }

  private async work(): Promise<void> {
    do {
      // Lets the messages that have already arrived join this commit.
      await new Promise<void>((resolve) => this.options.clock.soon(resolve));
      const onRenewed = this.onRenewed.splice(0);
      try {
        if (this.isStale) await this.takeStock();
        await this.takeGroup();
      } catch (error) {
        this.fail(error);
      }
      for (const call of onRenewed) call();
    } while (this.queue.length || this.onRenewed.length || !this.batch.isEmpty);
    this.working = undefined;
  }

  private async takeStock(): Promise<void> {
    const { cluster, onRenew } = this.options;
    this.isStale = false;
    while (!this.batch.isEmpty) await this.batch.flush().catch((error) => this.fail(error));
    if (this.areKeysStale) this.forget();
    this.areKeysStale = false;
    if (cluster?.isShared) [this.shards, this.batch.term] = [cluster.shards, cluster.term];
    this.forget((topic) => !this.owns(topic));
    try {
      await onRenew?.();
    } catch (error) {
      this.queue.length = this.queuedBytes = 0;
      throw error;
    }
  }

  /** A sender's messages stay in order. While one waits for a database across the network, other senders' go on. */
  private async takeGroup(): Promise<void> {
    const { clock, store } = this.options;
    const lanes = Array.from({ length: store.sharing ? LANES : 1 }, (): Arrival[] => []);
    for (const arrival of this.queue.splice(0, COMMIT_MESSAGES_MAX)) {
      this.queuedBytes -= arrival.payload.length;
      if (this.owns(arrival.topic)) lanes[Math.abs(shardOfTopic(arrival.topic) || 0) % lanes.length].push(arrival);
    }
    let dueMs = clock.steadyMs() + GROUP_MS_MAX;
    const takeLane = async (lane: Arrival[]): Promise<void> => {
      for (const { topic, payload } of lane) {
        await (this.devices.get(topic) ?? (await this.meet(topic)))?.handle(payload);
        if (clock.steadyMs() < dueMs) continue;
        await this.batch.flush();
        dueMs = clock.steadyMs() + GROUP_MS_MAX;
      }
    };
    for (const lane of await Promise.allSettled(lanes.map(takeLane))) if (lane.status === "rejected") throw lane.reason;
    await this.batch.flush();
  }

  /** After a failed commit, memory is ahead of the store. Nothing was acknowledged, so it will all come again. */
  private fail(error: unknown): void {
    const { onNotice } = this.options;
    this.forget();
    this.batch.reset();
    this.isStale = true;
    this.retry.schedule(() => this.renew());
    onNotice({ kind: "failure", cause: "store", subject: "hub", reason: String(error) });
  }

  private forget(isMeant = (_topic: string): boolean => true): void {
    for (const [topic, { logs }] of this.devices) {
      if (!isMeant(topic)) continue;
      logs.dispose();
      this.devices.delete(topic);
    }
  }

  private async meet(topic: string): Promise<SenderSession | undefined> {
    const name = deviceOf(topic, "up");
    const key = name === undefined ? undefined : await this.options.keyOf(name);
    if (name === undefined || !key) {
      this.refuse(name ?? topic, "not-enrolled", "no such device is enrolled");
      return undefined;
    }
    if (Buffer.byteLength(name) > SENDER_BYTES_MAX) {
      this.refuse(enrolmentOf(name), "bad-message", `the name of one of its logs is over ${SENDER_BYTES_MAX} bytes`);
      return undefined;
    }
    const device = new SenderSession(name, key, await this.options.store.logs(name), this.parts);
    this.devices.set(topic, device);
    return device;
  }
}
