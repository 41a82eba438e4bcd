// The embedded broker's queues for clients that connect with `clean: false`. They replace those of Aedes, which have
// no bound. A session that passes its bound is discarded whole, so that its client, which is told that it has no
// session, subscribes again and gets what is retained.

import { Readable } from "node:stream";
import { QUEUED_OVERHEAD_BYTES, SESSION_BYTES_MAX, SESSIONS_BYTES_MAX } from "./limits.ts";

/** A PUBLISH, or the PUBREL that follows it at QoS 2. */
interface Queued {
  cmd: string;
  topic: string;
  payload: Uint8Array | string;
  brokerCounter: number;
  messageId?: number;
}

interface SessionQueue {
  mayRead(topic: string): boolean;
  bytes: number;
  /** By the broker's counter, oldest first. */
  packets: Map<number, { packet: Queued; bytes: number }>;
  /** The counters of those that have been sent, by packet id. */
  sent: Map<number | undefined, number>;
}

export class Sessions {
  /** By client id. The one that connected longest ago comes first. */
  private readonly queues = new Map<string, SessionQueue>();
  private readonly onDiscard: (clientId: string) => void;
  private bytes = 0;

  constructor(onDiscard: (clientId: string) => void) {
    this.onDiscard = onDiscard;
  }

  open(clientId: string, mayRead: SessionQueue["mayRead"]): void {
    const known = this.queues.get(clientId);
    const queue = known ?? { mayRead, bytes: 0, packets: new Map(), sent: new Map() };
    this.queues.delete(clientId);
    this.queues.set(clientId, Object.assign(queue, { mayRead }));
    if (!known) this.charge(clientId, queue, QUEUED_OVERHEAD_BYTES + clientId.length);
  }

  close(clientId: string): void {
    this.bytes -= this.queues.get(clientId)?.bytes ?? 0;
    this.queues.delete(clientId);
  }

  private charge(clientId: string, queue: SessionQueue, bytes: number): void {
    queue.bytes += bytes;
    this.bytes += bytes;
    if (queue.bytes > SESSION_BYTES_MAX) this.discard(clientId);
    while (this.bytes > SESSIONS_BYTES_MAX) {
      this.discard([...this.queues].reduce((most, each) => (each[1].bytes > most[1].bytes ? each : most))[0]);
    }
  }

  private discard(clientId: string): void {
    this.close(clientId);
    this.onDiscard(clientId);
  }

  /** Under the names that Aedes calls on its persistence. */
  readonly methods = {
    outgoingEnqueueCombi: async (subscribers: { clientId: string }[], packet: Queued): Promise<void> => {
      const bytes = QUEUED_OVERHEAD_BYTES + packet.topic.length + packet.payload.length;
      for (const { clientId } of subscribers) {
        const queue = this.queues.get(clientId);
        if (!queue?.mayRead(packet.topic) || queue.packets.has(packet.brokerCounter)) continue;
        queue.packets.set(packet.brokerCounter, { packet: { ...packet }, bytes });
        this.charge(clientId, queue, bytes);
      }
    },
    outgoingUpdate: async ({ id }: { id: string }, packet: Queued): Promise<void> => {
      const queue = this.queues.get(id);
      if (!queue) return;
      const counter = packet.cmd === "pubrel" ? queue.sent.get(packet.messageId)! : packet.brokerCounter;
      const entry = queue.packets.get(counter);
      if (!entry) return;
      Object.assign(entry.packet, { cmd: packet.cmd, messageId: packet.messageId });
      queue.sent.set(packet.messageId, counter);
    },
    outgoingClearMessageId: async ({ id }: { id: string }, { messageId }: Queued): Promise<Queued | undefined> => {
      const queue = this.queues.get(id);
      const entry = queue?.packets.get(queue.sent.get(messageId)!);
      if (!queue || !entry) return undefined;
      queue.packets.delete(entry.packet.brokerCounter);
      queue.sent.delete(messageId);
      this.charge(id, queue, -entry.bytes);
      return entry.packet;
    },
    outgoingStream: ({ id }: { id: string }): Readable =>
      Readable.from([...(this.queues.get(id)?.packets.values() ?? [])].map(({ packet }) => packet)),
  };
}
