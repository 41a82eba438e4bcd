// Aedes, changed so that no subscriber loses a message to another message, or costs the others time or memory.

import { createRequire } from "node:module";
import type { Duplex } from "node:stream";
import { Aedes, type AedesOptions, type Client, type PublishPacket } from "aedes";
import { SerialQueue } from "../base/serial-queue.ts";
import { SESSION_BYTES_MAX } from "./limits.ts";
import { Sessions } from "./sessions.ts";

// The cache of every two-byte number takes 18 MB. It is switched off in the copy of mqtt-packet that Aedes loads.
createRequire(createRequire(import.meta.url).resolve("aedes"))("mqtt-packet").writeToStream.cacheNumbers = false;

type Done = (error?: Error) => void;

/** Members that Aedes has and its types leave out. */
interface Internals {
  clients: Record<string, Client | undefined>;
  mq: { emit(packet: PublishPacket, done?: Done): void };
  persistence: { cleanSubscriptions(client: { id: string }): Promise<void> };
}

export interface SubscriberHooks {
  rightsOf(client: Client): { mayRead(topic: string): boolean } | undefined;
  onOverflow(clientId: string, reason: string): void;
}

export class BoundedAedes extends Aedes {
  private readonly hooks: SubscriberHooks;
  private readonly sessions = new Sessions((id) => this.discardSession(id));
  private readonly publishes = new SerialQueue();
  private queued = 0;

  constructor(options: AedesOptions, hooks: SubscriberHooks) {
    super({ ...options, concurrency: 0 });
    this.hooks = hooks;
    const mayRead = (client: Client, topic: string): boolean => hooks.rightsOf(client)?.mayRead(topic) ?? false;
    this.authorizeForward = (client, packet) => (mayRead(client, packet.topic) && this.hasRoom(client) ? packet : null);
    this.on("client", (client) => {
      if (client.clean) this.sessions.close(client.id);
      else this.sessions.open(client.id, hooks.rightsOf(client)?.mayRead ?? (() => false));
    });
    // Aedes would hold each publisher, the site too, until every subscriber's socket had taken the message.
    const { mq } = this.internals;
    const emit = mq.emit.bind(mq);
    mq.emit = (packet, done): void => {
      emit(packet);
      done?.();
    };
  }

  private get internals(): Internals {
    return this as unknown as Internals;
  }

  override async listen(): Promise<void> {
    await super.listen();
    Object.assign(this.internals.persistence, this.sessions.methods);
  }

  /**
   * Aedes numbers each message, and takes one that reaches a subscriber after a later one for a duplicate. Retained and
   * QoS 1 messages take more steps than others, so none may start before the one ahead of it has been handed on.
   */
  override publish(packet: PublishPacket, ...rest: unknown[]): void {
    const [client, done] = (typeof rest[0] === "function" ? [null, rest[0]] : rest) as [Client | null, Done?];
    const publish = super.publish as unknown as (packet: PublishPacket, client: Client | null, done?: Done) => void;
    if (this.queued === 0 && !packet.qos && !packet.retain) {
      publish.call(this, packet, client, done);
      return;
    }
    this.queued++;
    void this.publishes
      .run(() => new Promise<Error | undefined>((resolve) => publish.call(this, packet, client, resolve)))
      .then((error) => {
        this.queued--;
        done?.(error);
      });
  }

  private hasRoom(client: Client): boolean {
    if (client.closed) return false;
    if ((client.conn as Duplex).writableLength <= SESSION_BYTES_MAX) return true;
    this.hooks.onOverflow(client.id, "it does not read its messages, so it is disconnected. Restart it.");
    client.close();
    return false;
  }

  private discardSession(id: string): void {
    const { clients, persistence } = this.internals;
    this.hooks.onOverflow(id, "too much waits for it, so its session is discarded. It must subscribe again.");
    clients[id]?.close();
    void persistence.cleanSubscriptions({ id });
  }
}
