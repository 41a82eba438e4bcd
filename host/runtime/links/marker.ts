// Finds the end of a broker's queue. After each connection the site sends itself a marker at QoS 1, and a broker
// delivers in order, so all that it had queued has been read when the marker is back.
//
// The marker is retained and names its run, so two servers of one name also find each other's markers.

import { MARKER_LOSSES_MAX, MARKER_RESEND_MS, MARKER_SENDS_MAX } from "../../sync/limits.ts";
import type { Bus, Clock, Delivery } from "../../sync/link.ts";

export interface MarkerEvents {
  /** The queue has been read, and held this many messages at QoS 1. */
  onRead(queued: number): void;
  /** The marker does not come back, as when the broker's access list denies its topic. */
  onDenied(): void;
  /** Another server has sent a new marker since this one last connected. */
  onForeign(): void;
}

export class Marker {
  readonly topic: string;
  private readonly bus: Bus;
  private readonly clock: Clock;
  private readonly events: MarkerEvents;
  private readonly run: string;
  private connections = 0;
  private awaited: string | undefined;
  private lastForeign: string | undefined;
  private queued = 0;
  /** Connections in a row that ended before the broker had answered their marker. */
  private unanswered = 0;
  private cancel = (): void => {};

  constructor(topic: string, bus: Bus, clock: Clock, events: MarkerEvents) {
    this.topic = topic;
    this.bus = bus;
    this.clock = clock;
    this.events = events;
    this.run = `{"run":"${clock.utcMs()}-${clock.steadyMs()}"`;
  }

  /** To be called when the subscriptions of a connection are in place. */
  send(): void {
    this.cancel();
    // Some brokers refuse a message by closing the connection.
    if (this.unanswered++ === MARKER_LOSSES_MAX) {
      this.unanswered = 0;
      this.giveUp(0);
      return;
    }
    this.awaited = `${this.run},"connection":${++this.connections}}`;
    void this.sendUntilBack(this.awaited, 1);
  }

  /** To be called when the connection is lost. */
  stop(): void {
    this.cancel();
    this.awaited = undefined;
    this.queued = 0;
  }

  /** To be shown every delivery. True if it is a marker. */
  take({ topic, payload, qos, retained }: Delivery): boolean {
    if (topic !== this.topic) {
      if (qos > 0 && !retained) this.queued++;
      return false;
    }
    const text = Buffer.from(payload).toString();
    if (text === this.awaited) this.finish(this.queued);
    else if (!text.startsWith(this.run) && text !== this.lastForeign) {
      // The first connection finds the markers of this server's own earlier runs.
      if (this.connections > 1) this.events.onForeign();
      this.lastForeign = text;
    }
    return true;
  }

  private finish(queued: number): void {
    this.stop();
    this.events.onRead(queued);
  }

  private giveUp(queued: number): void {
    this.events.onDenied();
    this.finish(queued);
  }

  /** A full queue drops the marker too. If the broker has answered and then has nothing to deliver, none will come. */
  private async sendUntilBack(marker: string, sends: number): Promise<void> {
    await this.bus.send(this.topic, marker, true);
    this.unanswered = 0;
    if (marker !== this.awaited) return;
    const before = this.queued;
    this.cancel = this.clock.after(MARKER_RESEND_MS, () => {
      const isQuiet = this.queued === before && sends > 1;
      if (!isQuiet && sends < MARKER_SENDS_MAX) return void this.sendUntilBack(marker, sends + 1);
      this.giveUp(isQuiet ? this.queued : 0);
    });
  }
}
