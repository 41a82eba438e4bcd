// Finds the end of an external broker's queue, and whether that was full. After each connection the site sends itself a
// marker at QoS 1, and a broker delivers in order, so all that it had queued has been read when the marker is back.
//
// The marker is retained and names its run, so two servers of one name also find each other's markers.

import type { Delivery } from "../../sync/link.ts";
import { siteTopic } from "../outbox/publisher.ts";
import type { PluginContext } from "../plugin.ts";
import { FULL_QUEUE, MARKER_LOSSES_MAX, MARKER_RESEND_MS, MARKER_SENDS_MAX } from "./limits.ts";
import { type LinkAlarms, QUEUE_REMEDY } from "./link-alarms.ts";

const VERSION_TOPIC = "$SYS/broker/version";

export class BrokerQueue {
  readonly markerTopic: string;
  private readonly context: PluginContext;
  private readonly linkAlarms: LinkAlarms;
  /** How each marker of this run starts. */
  private readonly run: string;
  private connections = 0;
  private awaited: string | undefined;
  private lastForeign: string | undefined;
  /** Messages at QoS 1 that have come before the marker. */
  private queued = 0;
  /** Connections in a row that ended before the broker had answered their marker. */
  private unanswered = 0;
  private isMosquitto = false;
  private cancelResend = (): void => {};

  constructor(context: PluginContext, linkAlarms: LinkAlarms) {
    const { name, bus, clock, gateway } = context;
    this.context = context;
    this.linkAlarms = linkAlarms;
    this.markerTopic = siteTopic(name, "marker");
    this.run = `{"run":"${clock.utcMs()}-${clock.steadyMs()}"`;
    bus.observe?.({
      onLost: (): void => {
        this.stop();
        gateway.awaitBacklog();
      },
    });
  }

  /** To be called when the subscriptions of a connection are in place. */
  sendMarker(): void {
    this.cancelResend();
    // Some brokers refuse a message by closing the connection.
    if (this.unanswered++ === MARKER_LOSSES_MAX) {
      this.unanswered = 0;
      this.giveUp(0);
      return;
    }
    this.awaited = `${this.run},"connection":${++this.connections}}`;
    void this.sendUntilBack(this.awaited, 1);
  }

  stop(): void {
    this.cancelResend();
    this.awaited = undefined;
    this.queued = 0;
  }

  /** To be shown every delivery. True if it is not for the worlds. */
  take({ topic, payload, qos, retained }: Delivery): boolean {
    if (topic === this.markerTopic) this.takeMarker(Buffer.from(payload).toString());
    else if (topic === VERSION_TOPIC) this.isMosquitto = Buffer.from(payload).includes("mosquitto");
    else {
      if (qos > 0 && !retained) this.queued++;
      return false;
    }
    return true;
  }

  private takeMarker(text: string): void {
    if (text === this.awaited) this.finish(this.queued);
    else if (!text.startsWith(this.run) && text !== this.lastForeign) {
      // The first connection finds the markers of this server's own earlier runs.
      if (this.connections > 1) this.linkAlarms.onNameClash();
      this.lastForeign = text;
    }
  }

  /** A full queue drops the marker too. If the broker has answered and then has nothing to deliver, none will come. */
  private async sendUntilBack(marker: string, sends: number): Promise<void> {
    const { bus, clock } = this.context;
    await bus.send(this.markerTopic, marker, true);
    this.unanswered = 0;
    if (marker !== this.awaited) return;
    const before = this.queued;
    this.cancelResend = clock.after(MARKER_RESEND_MS, () => {
      const isQuiet = this.queued === before && sends > 1;
      if (!isQuiet && sends < MARKER_SENDS_MAX) return void this.sendUntilBack(marker, sends + 1);
      this.giveUp(isQuiet ? this.queued : 0);
    });
  }

  private giveUp(queued: number): void {
    const reason =
      "the server cannot tell where the broker's queue ends, as what it sends there does not come back. " +
      "Let its account read and write that topic.";
    this.context.onNotice({ kind: "advice", cause: "marker", subject: this.markerTopic, reason });
    this.finish(queued);
  }

  private finish(queued: number): void {
    this.stop();
    this.context.gateway.backlogRead();
    if (queued >= FULL_QUEUE.least && queued <= FULL_QUEUE.most) void this.suspectFullQueue(queued);
  }

  /** Mosquitto's packet ids show exactly whether it dropped any. Other brokers show nothing but a full queue. */
  private async suspectFullQueue(queued: number): Promise<void> {
    await this.context.bus.recall?.([VERSION_TOPIC]).catch(() => {});
    if (this.isMosquitto) return;
    this.linkAlarms.onPossibleLoss(
      `The broker had queued ${queued} messages, as many as brokers keep by default, so it may have dropped others. ${QUEUE_REMEDY}`,
    );
  }
}
