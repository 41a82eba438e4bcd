// One MQTT connection of an edge node. Its will is the node's death, so each connection is a client of its own.

import type { Duplex } from "node:stream";
import type { Delivery } from "../../../sync/link.ts";
import { MqttLink } from "../../../sync/mqtt.ts";
import type { Host } from "../bridge.ts";
import type { Meter } from "../health.ts";
import { KEEP_ALIVE_SECONDS } from "../limits.ts";
import { farewell } from "../waiting.ts";
import type { Plan } from "./config.ts";
import { Life, type Wire } from "./life.ts";
import { asksRebirth, DataType, writePayload } from "./payload.ts";

const NAMESPACE = "spBv1.0";

function nodeTopic({ group, node }: Plan, verb: string): string {
  return `${NAMESPACE}/${group}/${verb}/${node}`;
}

function deathOf(bdSeq: number, utcMs: number): Buffer {
  return writePayload(utcMs, [{ name: "bdSeq", datatype: DataType.int64, value: bdSeq, utcMs }]);
}

function readState(payload: Uint8Array): { online: boolean; timestamp: number } | undefined {
  try {
    const { online, timestamp } = JSON.parse(Buffer.from(payload).toString());
    return typeof online === "boolean" && typeof timestamp === "number" ? { online, timestamp } : undefined;
  } catch {
    return undefined;
  }
}

export interface SessionParts {
  plan: Plan;
  host: Host;
  meter: Meter;
  bdSeq: number;
  onBirth(): void;
}

export class Session extends MqttLink {
  life: Life | undefined;
  /** The CONNECT went out, so its bdSeq is used. */
  hasDialled = false;
  /** Resolves when the connection has ended, for whatever cause. */
  readonly closed: Promise<void>;
  private readonly parts: SessionParts;
  private isListening = false;
  private isLeaving = false;
  private primary = { online: false, timestamp: Number.NEGATIVE_INFINITY };

  constructor(parts: SessionParts) {
    const { plan, host, meter, bdSeq } = parts;
    const will = { topic: nodeTopic(plan, "NDEATH"), payload: deathOf(bdSeq, host.clock.utcMs()), qos: 1 as const };
    const onError = ({ message, name }: Error): void => {
      meter.report(message || `${name}: no connection`);
      host.notify("failure", meter.part, meter.problem!);
    };
    super(
      plan.url ?? host.brokerUrl(),
      { ...plan.login, clientId: `orix:${plan.group}:${plan.node}`, reconnectPeriod: 0, onError },
      { protocolVersion: 4, clean: true, keepalive: KEEP_ALIVE_SECONDS, will: { ...will, retain: false } },
    );
    this.parts = parts;
    this.closed = new Promise((resolve) => this.client.once("close", resolve));
    this.client.once("close", () => {
      this.life?.end();
      meter.report(meter.problem ?? "the connection was lost");
      this.client.end(true);
    });
    this.client.once("connect", () => void this.listenFirst());
    this.client.connect();
  }

  protected override open(url: URL): Duplex {
    const stream = super.open(url);
    this.socket!.once(url.protocol === "mqtt:" ? "connect" : "secureConnect", () => {
      this.hasDialled = true;
    });
    return stream;
  }

  private async listenFirst(): Promise<void> {
    const { plan, meter } = this.parts;
    const topics = [nodeTopic(plan, "NCMD"), ...(plan.primary ? [`${NAMESPACE}/STATE/${plan.primary}`] : [])];
    try {
      await this.client.subscribeAsync(topics, { qos: 1 });
    } catch (error) {
      this.fail(new Error(`${topics.join(" and ")} cannot be read: ${(error as Error).message}`));
      this.socket!.destroy();
      return;
    }
    this.isListening = true;
    if (!plan.primary || this.primary.online) this.bear();
    else meter.report(`it waits for the primary host, ${plan.primary}`);
  }

  private bear(): void {
    const { plan, host, meter, bdSeq, onBirth } = this.parts;
    if (this.isLeaving || !this.client.connected) return;
    const wire: Wire = {
      bdSeq,
      publish: (verb, device, payload) =>
        void this.client.publish(nodeTopic(plan, verb) + (device ? `/${device}` : ""), payload),
      // QoS 0 has no acknowledgement, but a broker reads in order, and answers this though it changes nothing.
      confirm: () =>
        new Promise((resolve, reject) => {
          const lost = (): void => reject(new Error("the connection was lost"));
          this.client.once("close", lost);
          this.client.unsubscribe(nodeTopic(plan, "NDATA"), (error) => {
            this.client.off("close", lost);
            if (error) reject(error);
            else resolve();
          });
        }),
    };
    if (!this.life) host.notify("news", meter.part, "the node is online");
    this.life?.end();
    this.life = new Life(plan, wire, host, meter);
    meter.report(null);
    onBirth();
  }

  protected override receive({ topic, payload, retained }: Delivery, acknowledge: () => void): void {
    const { plan, host, meter } = this.parts;
    acknowledge();
    meter.taken++;
    if (topic === nodeTopic(plan, "NCMD")) {
      if (!asksRebirth(payload)) host.notify("refusal", topic, "the only command that the node takes is a rebirth");
      else if (this.life && !retained) this.bear();
      return;
    }
    const state = readState(payload);
    if (!state) host.notify("refusal", topic, 'a host\'s state is JSON, with "online" and "timestamp" (Sparkplug 3.0)');
    // An older one is the will of a connection that the host has replaced since.
    if (!state || state.timestamp < this.primary.timestamp) return;
    this.primary = state;
    if (state.online && this.isListening && !this.life) this.bear();
    if (!state.online && this.life) void this.leave(`the primary host, ${plan.primary}, is offline`);
  }

  /** Publishes the death and disconnects. If the broker does not answer, the will says the same. */
  async leave(reason: string): Promise<void> {
    const { plan, host, meter, bdSeq } = this.parts;
    if (this.isLeaving) return this.closed;
    this.isLeaving = true;
    this.life?.end();
    meter.report(reason);
    if (this.client.connected) {
      this.client.publish(nodeTopic(plan, "NDEATH"), deathOf(bdSeq, host.clock.utcMs()), { qos: 1 }, () =>
        this.client.end(),
      );
      await farewell(this.closed);
    }
    this.socket!.destroy();
    await this.closed;
  }
}
