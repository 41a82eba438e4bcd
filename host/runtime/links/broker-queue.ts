// What the broker kept while the site was away: when that has been read, and whether some of it may be missing.

import { EMBEDDED_DOWNTIME_MS_MAX } from "../../sync/limits.ts";
import type { Delivery } from "../../sync/link.ts";
import { siteTopic } from "../outbox/publisher.ts";
import type { Plugin, PluginContext } from "../plugin.ts";
import { FULL_QUEUE } from "./limits.ts";
import { type LinkAlarms, QUEUE_REMEDY } from "./link-alarms.ts";
import { Marker } from "./marker.ts";

const VERSION_TOPIC = "$SYS/broker/version";

export class BrokerQueue implements Pick<Plugin, "stop"> {
  private readonly context: PluginContext;
  private readonly linkAlarms: LinkAlarms;
  private readonly hasSources: boolean;
  private readonly marker: Marker | undefined;
  private isMosquitto = false;

  constructor(context: PluginContext, linkAlarms: LinkAlarms, hasSources: boolean) {
    const { name, bus, clock, gateway, onNotice } = context;
    this.context = context;
    this.linkAlarms = linkAlarms;
    this.hasSources = hasSources;
    if (bus.isOwn || !hasSources) {
      gateway.backlogRead();
      return;
    }
    const topic = siteTopic(name, "marker");
    const reason =
      "the server cannot tell where the broker's queue ends, as what it sends there does not come back. " +
      "Let its account read and write that topic.";
    this.marker = new Marker(topic, bus, clock, {
      onRead: (queued): void => {
        gateway.backlogRead();
        if (queued >= FULL_QUEUE.least && queued <= FULL_QUEUE.most) void this.suspectFullQueue(queued);
      },
      onDenied: () => onNotice({ kind: "advice", cause: "marker", subject: topic, reason }),
      onForeign: () => linkAlarms.onNameClash(),
    });
    bus.observe?.({
      onLost: (): void => {
        this.marker!.stop();
        gateway.awaitBacklog();
      },
    });
  }

  get markerTopic(): string | undefined {
    return this.marker?.topic;
  }

  /** To be shown every delivery. True if it is not for the worlds. */
  take(delivery: Delivery): boolean {
    if (!this.marker) return false;
    if (delivery.topic !== VERSION_TOPIC) return this.marker.take(delivery);
    this.isMosquitto = Buffer.from(delivery.payload).includes("mosquitto");
    return true;
  }

  /** `isSessionLost`: the site has subscribed before, and the broker does not remember that. */
  onConnected(isSessionLost: boolean): void {
    const { bus, gateway } = this.context;
    this.marker?.send();
    if (!isSessionLost || !this.hasSources) return;
    const downtimeMs = Math.max(...gateway.liveWorlds.map((liveWorld) => liveWorld.downtimeMs));
    if (!bus.isOwn) {
      this.linkAlarms.onPossibleLoss(
        "The broker has lost this server's session, and with it all that sensors sent while the two were apart. " +
          'Let it keep sessions: "persistence true" in Mosquitto.',
      );
    } else if (downtimeMs > EMBEDDED_DOWNTIME_MS_MAX) {
      this.linkAlarms.onPossibleLoss(
        `The embedded broker was down with this server for up to ${Math.round(downtimeMs / 60_000)} minutes, so ` +
          'readings that sensors did not keep are lost. A broker that runs apart queues them: set "broker.url".',
      );
    }
  }

  stop(): void {
    this.marker?.stop();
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
