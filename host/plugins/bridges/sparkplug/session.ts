// One MQTT connection of an edge node. Its will is the node's death, so each connection is a client of its own.

import type { Duplex } from "node:stream";
import type { Delivery } from "../../../sync/link.ts";
import { MqttLink } from "../../../sync/mqtt.ts";
import { KEEP_ALIVE_SECONDS } from "../limits.ts";
import { waitBriefly } from "../shutdown.ts";
import type { SparkplugPlan } from "./config.ts";
import { type EdgeNode, type NodeTransport, OnlineNode } from "./online-node.ts";
import { DataType, isRebirthRequest, writePayload } from "./payload.ts";

const NAMESPACE = "spBv1.0";

function nodeTopic({ group, node }: SparkplugPlan, verb: string): string {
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

export class SparkplugSession extends MqttLink implements NodeTransport {
  readonly bdSeq: number;
  onlineNode: OnlineNode | undefined;
  /** The CONNECT went out, so its bdSeq is used. */
  hasSentConnect = false;
  /** Resolves when the connection has ended, for whatever cause. */
  readonly closed: Promise<void>;
  private readonly node: EdgeNode;
  private readonly onBirth: () => void;
  private isSubscribed = false;
  private isDisconnecting = false;
  private primary = { online: false, timestamp: Number.NEGATIVE_INFINITY };

  constructor(node: EdgeNode, bdSeq: number, onBirth: () => void) {
    const { plan, context, health } = node;
    const will = { topic: nodeTopic(plan, "NDEATH"), payload: deathOf(bdSeq, context.clock.utcMs()), qos: 1 as const };
    const onError = ({ message, name }: Error): void => {
      health.report(message || `${name}: no connection`);
      context.notify("failure", health.part, health.problem!);
    };
    super(
      plan.url ?? context.brokerUrl(),
      { ...plan.login, clientId: `orix:${plan.group}:${plan.node}`, reconnectPeriod: 0, onError },
      { protocolVersion: 4, clean: true, keepalive: KEEP_ALIVE_SECONDS, will: { ...will, retain: false } },
    );
    this.node = node;
    this.bdSeq = bdSeq;
    this.onBirth = onBirth;
    this.closed = new Promise((resolve) => this.client.once("close", resolve));
    this.client.once("close", () => {
      this.onlineNode?.end();
      health.report(health.problem ?? "the connection was lost");
      this.client.end(true);
    });
    this.client.once("connect", () => void this.subscribeThenBirth());
    this.client.connect();
  }

  protected override open(url: URL): Duplex {
    const stream = super.open(url);
    this.socket!.once(url.protocol === "mqtt:" ? "connect" : "secureConnect", () => {
      this.hasSentConnect = true;
    });
    return stream;
  }

  private async subscribeThenBirth(): Promise<void> {
    const { plan, health } = this.node;
    const topics = [nodeTopic(plan, "NCMD"), ...(plan.primary ? [`${NAMESPACE}/STATE/${plan.primary}`] : [])];
    try {
      await this.client.subscribeAsync(topics, { qos: 1 });
    } catch (error) {
      this.fail(new Error(`${topics.join(" and ")} cannot be read: ${(error as Error).message}`));
      this.socket!.destroy();
      return;
    }
    this.isSubscribed = true;
    if (!plan.primary || this.primary.online) this.publishBirth();
    else health.report(`it waits for the primary host, ${plan.primary}`);
  }

  publishAs(verb: string, device: string | undefined, payload: Buffer): void {
    this.client.publish(nodeTopic(this.node.plan, verb) + (device ? `/${device}` : ""), payload);
  }

  /** QoS 0 has no acknowledgement, but a broker reads in order, so its answer to a no-op UNSUBSCRIBE serves as one. */
  confirm(): Promise<void> {
    return new Promise((resolve, reject) => {
      const lost = (): void => reject(new Error("the connection was lost"));
      this.client.once("close", lost);
      this.client.unsubscribe(nodeTopic(this.node.plan, "NDATA"), (error) => {
        this.client.off("close", lost);
        if (error) reject(error);
        else resolve();
      });
    });
  }

  private publishBirth(): void {
    const { context, health } = this.node;
    if (this.isDisconnecting || !this.client.connected) return;
    if (!this.onlineNode) context.notify("news", health.part, "the node is online");
    this.onlineNode?.end();
    this.onlineNode = new OnlineNode(this.node, this);
    health.report(null);
    this.onBirth();
  }

  protected override receive({ topic, payload, retained }: Delivery, acknowledge: () => void): void {
    const { plan, context, health } = this.node;
    acknowledge();
    health.taken++;
    if (topic === nodeTopic(plan, "NCMD")) {
      if (!isRebirthRequest(payload))
        context.notify("refusal", topic, "the only command that the node takes is a rebirth");
      else if (this.onlineNode && !retained) this.publishBirth();
      return;
    }
    const state = readState(payload);
    if (!state)
      context.notify("refusal", topic, 'a host\'s state is JSON, with "online" and "timestamp" (Sparkplug 3.0)');
    // An older one is the will of a connection that the host has replaced since.
    if (!state || state.timestamp < this.primary.timestamp) return;
    this.primary = state;
    if (state.online && this.isSubscribed && !this.onlineNode) this.publishBirth();
    if (!state.online && this.onlineNode) void this.disconnect(`the primary host, ${plan.primary}, is offline`);
  }

  /** Publishes the death and disconnects. If the broker does not answer, the will says the same. */
  async disconnect(reason: string): Promise<void> {
    const { plan, context, health } = this.node;
    if (this.isDisconnecting) return this.closed;
    this.isDisconnecting = true;
    this.onlineNode?.end();
    health.report(reason);
    if (this.client.connected) {
      const death = deathOf(this.bdSeq, context.clock.utcMs());
      this.client.publish(nodeTopic(plan, "NDEATH"), death, { qos: 1 }, () => this.client.end());
      await waitBriefly(this.closed);
    }
    this.socket!.destroy();
    await this.closed;
  }
}
