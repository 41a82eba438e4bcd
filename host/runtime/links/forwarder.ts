// Sends every log in the store to the upstream hub, unchanged: the site's own worlds, and its devices'.
// A name has one topic, so its logs go one at a time, oldest first.

import { readAcknowledged, readBases, saveAcknowledged } from "../../store/forwarding.ts";
import type { LogRecord, StoredFrame } from "../../store/store.ts";
import { forwardingKey } from "../../sync/credentials.ts";
import { type OutgoingFrame, Sender } from "../../sync/sender.ts";
import type { Commit } from "../commit.ts";
import type { Context } from "../context.ts";
import type { Upstream } from "../options.ts";
import { ACKNOWLEDGED_SAVE_MS, FORWARD_FRAMES } from "./limits.ts";
import type { LinkAlarms } from "./link-alarms.ts";

interface Progress {
  record: LogRecord;
  acknowledged: number;
  /** The base record whose state goes with it. */
  joinAt?: number;
  /** Times in a row that the hub had some other log. */
  mismatches: number;
}

interface Route {
  logs: Progress[];
  current?: { log: Progress; sender: Sender };
}

export class Forwarder {
  private readonly context: Context;
  private readonly upstream: Upstream;
  private readonly linkAlarms: LinkAlarms;
  /** The site's own worlds, which send heartbeats. A device must give its own signs of life. */
  private readonly worlds: string[];
  /** By the name of the world or device. */
  private readonly routes = new Map<string, Route>();
  private cancelHeartbeat = (): void => {};
  private isStopped = false;

  constructor(context: Context, upstream: Upstream, linkAlarms: LinkAlarms) {
    this.linkAlarms = linkAlarms;
    this.upstream = upstream;
    this.worlds = context.worlds.map(({ name }) => name);
    this.context = context;
  }

  /** To be called before any commit that could add frames. */
  async start(): Promise<void> {
    const { store } = this.context;
    for (const record of await store.logs()) {
      const log = this.note(record);
      log.acknowledged = await readAcknowledged(store, record);
      if (log.acknowledged <= record.first) await this.startAt(log, log.acknowledged);
    }
    for (const route of this.routes.values()) this.choose(route);
    this.beat();
  }

  readonly onCommit = ({ changes }: Commit): void => {
    for (const { record } of changes) this.note(record);
    for (const { record } of changes) this.choose(this.routes.get(record.device)!);
  };

  /** Frames that the hub has yet to acknowledge, by name. */
  get backlog(): { name: string; frames: number }[] {
    return [...this.routes].map(([name, { logs }]) => ({
      name,
      frames: logs.reduce((sum, { record, acknowledged }) => sum + record.frames - acknowledged, 0),
    }));
  }

  private beat(): void {
    const { heartbeatMs } = this.upstream;
    for (const world of this.worlds) this.routes.get(world)?.current?.sender.heartbeat(heartbeatMs);
    this.cancelHeartbeat = this.context.clock.after(heartbeatMs, () => this.beat());
  }

  stop(): void {
    this.isStopped = true;
    this.cancelHeartbeat();
    for (const { current } of this.routes.values()) current?.sender.stop();
  }

  private note(record: LogRecord): Progress {
    const route = this.routes.get(record.device) ?? { logs: [] };
    this.routes.set(record.device, route);
    const known = route.logs.find((log) => log.record.serial === record.serial);
    const log = known ?? { record, acknowledged: record.first, joinAt: record.first || undefined, mismatches: 0 };
    // One of the site's own worlds starts another log only if the last was damaged from that frame on.
    const damaged = !known && this.worlds.includes(record.device) ? route.logs.at(-1) : undefined;
    if (damaged) {
      damaged.record = { ...damaged.record, frames: Math.max(record.first, damaged.acknowledged) };
      route.current?.sender.stop();
      route.current = undefined;
    }
    if (!known) route.logs.push(log);
    return Object.assign(log, { record });
  }

  private choose(route: Route): void {
    if (this.isStopped) return;
    const isOwed = ({ record, acknowledged }: Progress): boolean => acknowledged < record.frames;
    const { current, logs } = route;
    const log = current && isOwed(current.log) ? current.log : (logs.find(isOwed) ?? logs.at(-1)!);
    if (log === current?.log) current.sender.wake();
    else {
      current?.sender.stop();
      route.current = { log, sender: this.senderOf(route, log) };
    }
  }

  /** Up to any that is missing. Undefined if the first is, as retention or damage has removed it. */
  private async frames(log: Progress, first: number): Promise<OutgoingFrame[] | undefined> {
    const { store } = this.context;
    if (first >= log.record.frames) return [];
    const frames: (StoredFrame & OutgoingFrame)[] = await store.frames(log.record, first, FORWARD_FRAMES);
    if (frames[0]?.number !== first) return undefined;
    if (first === log.joinAt) frames[0].state = (await store.baseBefore(log.record, first + 1))!.state;
    return frames.filter(({ number }, i) => number === first + i && number < log.record.frames);
  }

  private save(log: Progress, frames: number): void {
    const { record } = log;
    log.acknowledged = frames;
    this.context.committer.later(`${record.serial} ${record.device}`, ACKNOWLEDGED_SAVE_MS, () => [
      saveAcknowledged(record, frames),
    ]);
  }

  /** Goes on from the hub's `frames`, or from a snapshot if those after it are no longer kept or not wanted. */
  private async startAt(log: Progress, frames: number): Promise<void> {
    const { store } = this.context;
    const { first } = (await store.logs(log.record.device)).find(({ serial }) => serial === log.record.serial)!;
    const isLatest = (frames === 0 && this.upstream.join === "snapshot") || log.mismatches > 1;
    let start = isLatest ? (await store.baseBefore(log.record, log.record.frames))!.number : Math.max(frames, first);
    const isMissing = start < log.record.frames && (await store.frames(log.record, start, 1)).length === 0;
    if (isMissing)
      start = (await readBases(store, log.record)).find(({ number }) => number > start)?.number ?? log.record.frames;
    log.joinAt = start > 0 && (isLatest || isMissing || start === first) ? start : undefined;
    log.acknowledged = start;
  }

  private senderOf(route: Route, log: Progress): Sender {
    const { clock, onNotice } = this.context;
    const { link, credentials, heartbeatMs } = this.upstream;
    const { device: subject } = log.record;
    const onError = (error: unknown): void =>
      onNotice({ kind: "failure", cause: "forward", subject, reason: `${error}` });
    const goBack = async (frames: number): Promise<void> => {
      await this.startAt(log, frames);
      this.save(log, log.acknowledged);
      const reason = `the upstream hub lacks frames that it had, or that this store has lost; going on from frame ${log.acknowledged}`;
      onNotice({ kind: "news", cause: "hub-behind", subject, reason });
      sender.goOnFrom(log.acknowledged);
      this.choose(route);
    };
    const sender: Sender = new Sender({
      link,
      clock,
      onError,
      acknowledged: log.acknowledged,
      device: `${credentials.name}/${subject}`,
      key: forwardingKey(credentials.key, subject),
      // The frames before one that is missing must be acknowledged before it is skipped.
      frames: async (first) =>
        (await this.frames(log, first)) ?? (first > log.acknowledged ? [] : goBack(first).then(() => [])),
      onAcknowledged: (frames): void => {
        log.mismatches = 0;
        this.linkAlarms.setAnswered(subject, true);
        this.save(log, frames);
        this.choose(route);
      },
      onBehind(frames, isOtherLog): void {
        log.mismatches += Number(isOtherLog);
        goBack(isOtherLog ? 0 : frames).catch(onError);
      },
      onUnanswered: (): void => {
        this.linkAlarms.setAnswered(subject, false);
        const reason =
          `the upstream hub does not acknowledge "${credentials.name}/${subject}", so its frames wait here. ` +
          "Read the hub's log, and check that the hub runs and that the pack is installed there.";
        onNotice({ kind: "advice", cause: "unanswered", subject, reason });
      },
      onReady: () => this.worlds.includes(subject) && sender.heartbeat(heartbeatMs),
    });
    return sender;
  }
}
