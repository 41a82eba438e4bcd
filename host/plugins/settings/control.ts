// Does a site's tasks: it passes entries on to its hub and its gateways, and brings its worlds and devices into line.
// The tasks are in the store, so a restart or another hub goes on where this one stopped.

import { OrixError } from "../../base/errors.ts";
import { SerialQueue } from "../../base/serial-queue.ts";
import type { OnFrame } from "../../runtime/outbox/log-appender.ts";
import type { Plugin, PluginContext } from "../../runtime/plugin.ts";
import { isBackup } from "../../runtime/storage/metadata.ts";
import { readTaskQueues, type TaskQueue } from "../../store/controls.ts";
import { readFact, saveFact } from "../../store/facts.ts";
import type { ControlMessage } from "../../sync/control-channel.ts";
import { enrolmentOf } from "../../sync/credentials.ts";
import { Devices } from "./devices.ts";
import { type ExchangeParts, greetHub, SUBJECT, sendOwed, takeControlMessage } from "./exchange.ts";
import { Filing, queueBelow, SIGNAL, UP } from "./filing.ts";
import { AGAIN_MS_FIRST, AGAIN_MS_MAX, COMPARE_MS, MESSAGES_WAITING_MAX } from "./limits.ts";
import { adoptPlan, attendWorld } from "./worlds.ts";

/** When the store was made or last restored. It cannot know what was done with a command from before. */
const SINCE_FACT = "control/since";

export class Control implements Plugin {
  readonly onFrame: OnFrame;
  private readonly context: PluginContext;
  private readonly parts: ExchangeParts;
  private readonly devices: Devices;
  /** By task queue: those that wait for their turn, and those that will be tried again. */
  private readonly queued = new Set<string>();
  private readonly timers = new Map<string, () => void>();
  /** By writer, those that wait for their turn. */
  private readonly messages = new Map<string, number>();
  private isComparisonDue = false;
  private readonly queue = new SerialQueue();
  private sinceMs = 0;
  private isRunning = false;

  constructor(context: PluginContext) {
    this.context = context;
    this.parts = { ...context, wake: (taskQueue) => this.wake(taskQueue) };
    this.devices = new Devices(context, (log) => this.wake(queueBelow(log)));
    this.onFrame = this.devices.onFrame;
  }

  /** The worlds then start with the desired settings. */
  async beforeStart(): Promise<void> {
    const { store, clock, gateway } = this.context;
    const filing = new Filing(store, this.parts.hasUpstream);
    const isRestored = await isBackup(store);
    const savedMs = isRestored ? undefined : await readFact<number>(store, SINCE_FACT);
    // A clock that was far ahead must not bar commands until it has caught up.
    this.sinceMs = Math.min(savedMs ?? Number.POSITIVE_INFINITY, clock.utcMs());
    const writes = this.sinceMs === savedMs ? [] : [saveFact(SINCE_FACT, this.sinceMs)];
    for (const liveWorld of gateway.liveWorlds)
      writes.push(...(await adoptPlan(store, liveWorld, filing, clock.utcMs())));
    if (writes.length) await store.commit([], [...filing.writes, ...writes]);
  }

  start(): Promise<void> {
    const { above, below, cluster, store } = this.context;
    this.isRunning = true;
    store.onSignal(SIGNAL, (subject) => (subject ? this.wake(JSON.parse(subject)) : void this.wakeAll()));
    cluster.onChange(() => {
      const forgotten = this.enqueue("cluster", async () => this.devices.forget());
      void this.wakeAll();
      return forgotten;
    });
    below.handlers.set(SUBJECT, (message) => {
      const { party } = message;
      if (party === enrolmentOf(party)) this.take({ way: "down", party }, message);
    });
    above?.handlers.set(SUBJECT, (message) => this.take(UP, message));
    above?.onReady.push(() => this.greet());
    if (above) this.greet();
    return this.wakeAll();
  }

  /** A world's commit may wait for ever on a store that fails. */
  async stop(): Promise<void> {
    this.isRunning = false;
    for (const cancel of this.timers.values()) cancel();
    if (this.context.committer.isWorking) await this.queue.idle();
  }

  /** Looks for tasks that no signal has told of, and resolves once each has had a turn. */
  async wakeAll(): Promise<void> {
    await this.enqueue("tasks", async () => {
      for (const taskQueue of await readTaskQueues(this.parts.store)) this.wake(taskQueue);
    });
    await this.queue.idle();
  }

  private enqueue(subject: string, job: () => Promise<void>): Promise<void> {
    const { onNotice } = this.context;
    return this.queue.run(async () => {
      try {
        if (this.isRunning) await job();
      } catch (error) {
        const kind = error instanceof OrixError ? "refusal" : "failure";
        onNotice({ kind, cause: "control", subject, reason: (error as Error).message });
      }
    });
  }

  private take(taskQueue: TaskQueue, message: ControlMessage): void {
    const { party } = taskQueue;
    const waiting = this.messages.get(party) ?? 0;
    if (waiting >= MESSAGES_WAITING_MAX) return;
    this.messages.set(party, waiting + 1);
    this.enqueue(party || "upstream", () => {
      this.messages.set(party, this.messages.get(party)! - 1);
      return takeControlMessage(this.parts, taskQueue, message);
    });
  }

  private later(key: string, delayMs: number, call: () => void): void {
    this.timers.get(key)?.();
    if (this.isRunning) this.timers.set(key, this.context.clock.after(delayMs, call));
  }

  private greet(): void {
    this.enqueue("upstream", async () => {
      this.isComparisonDue = !(await greetHub(this.parts));
    });
    this.wake(UP);
    this.later("greeting", COMPARE_MS, () => this.greet());
  }

  /** Without news, a device is only sent again what it was sent before. */
  private wake(taskQueue: TaskQueue, waitedMs = 0, hasNews = true): void {
    const key = `${taskQueue.way} ${taskQueue.party}`;
    if (!this.isRunning || this.queued.has(key)) return;
    if (hasNews) this.queued.add(key);
    this.enqueue(taskQueue.party || "upstream", async () => {
      if (hasNews) this.queued.delete(key);
      const waitMs = Math.min(Math.max(2 * waitedMs, AGAIN_MS_FIRST), AGAIN_MS_MAX);
      // After a failure the news is still news.
      this.later(key, waitMs, () => this.wake(taskQueue, waitMs, hasNews));
      const hasMore = await this.attend(taskQueue, hasNews);
      this.timers.get(key)?.();
      this.timers.delete(key);
      if (hasMore) this.later(key, waitMs, () => this.wake(taskQueue, waitMs, false));
    });
  }

  /** True if there is more to do. */
  private async attend(taskQueue: TaskQueue, hasNews: boolean): Promise<boolean> {
    const { context, devices, parts, sinceMs } = this;
    const { way, party } = taskQueue;
    if (way !== "up" && !context.cluster.owns(party)) return false;
    if (way !== "apply") {
      const isOwed = await sendOwed(parts, taskQueue);
      if (way === "up" && !isOwed && this.isComparisonDue) this.greet();
      return isOwed;
    }
    const filing = new Filing(parts.store, parts.hasUpstream);
    const liveWorld = context.gateway.liveWorld(party);
    if (!liveWorld) return (!hasNews && devices.sendAgain(party)) || devices.attend(party, filing, sinceMs);
    if (liveWorld.world.trap) return true;
    await attendWorld(context, liveWorld, filing, sinceMs);
    return false;
  }
}
