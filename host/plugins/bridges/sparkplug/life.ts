// An edge node from one NBIRTH to its death or its next. Aliases and sequence numbers last as long.

import { SerialQueue } from "../../../base/serial-queue.ts";
import type { Item } from "../../../runtime/outbox/items.ts";
import type { Host } from "../bridge.ts";
import type { Meter } from "../health.ts";
import { MESSAGES_A_TURN } from "../limits.ts";
import type { Plan } from "./config.ts";
import { Devices, type Message } from "./devices.ts";
import { DataType, REBIRTH, writePayload } from "./payload.ts";

export interface Wire {
  bdSeq: number;
  /** At QoS 0, as the specification has it. */
  publish(verb: string, device: string | undefined, payload: Buffer): void;
  /** Resolves once the broker has read all that was published, and rejects if the connection ends first. */
  confirm(): Promise<void>;
}

export class Life {
  private readonly wire: Wire;
  private readonly host: Host;
  private readonly meter: Meter;
  private readonly worlds: Map<string, Devices>;
  /** Sweeps and deliveries take turns. The first is the sweep that gives every device its birth. */
  private readonly queue = new SerialQueue();
  private seq = 0;
  private aliases = 1;
  private cancel: (() => void) | undefined;
  isOver = false;

  constructor({ worlds, every }: Plan, wire: Wire, host: Host, meter: Meter) {
    this.wire = wire;
    this.host = host;
    this.meter = meter;
    const takeAliases = (count: number): number => {
      this.aliases += count;
      return this.aliases - count;
    };
    this.worlds = new Map(worlds.map((name) => [name, new Devices(name, { host, everyMs: every, takeAliases })]));
    const utcMs = host.clock.utcMs();
    const metrics = [
      { name: "bdSeq", datatype: DataType.int64, value: wire.bdSeq, utcMs },
      { name: REBIRTH, datatype: DataType.boolean, value: false, utcMs },
    ];
    wire.publish("NBIRTH", undefined, writePayload(utcMs, metrics, this.seq++));
    meter.sent++;
    void this.sweepEvery(every);
  }

  end(): void {
    this.isOver = true;
    this.cancel?.();
  }

  private async send(messages: Message[]): Promise<void> {
    for (let first = 0; first < messages.length; first += MESSAGES_A_TURN) {
      if (this.isOver) break;
      const utcMs = this.host.clock.utcMs();
      for (const { verb, device, metrics } of messages.slice(first, first + MESSAGES_A_TURN)) {
        this.wire.publish(verb, device, writePayload(utcMs, metrics, this.seq++ & 255));
        this.meter.sent++;
      }
      await this.wire.confirm();
    }
    if (this.isOver) throw new Error("the node has died or been born again");
  }

  private async sweep(devices: Devices): Promise<void> {
    for (const messages of devices.sweep()) {
      // The world is ahead of the disk, and nothing is told before it is safe.
      await this.host.committer.flush();
      await this.send(messages);
    }
  }

  private async sweepEvery(periodMs: number): Promise<void> {
    const { host } = this;
    await this.queue
      .run(async () => {
        for (const devices of this.worlds.values()) await this.sweep(devices);
      })
      .catch((error) => this.isOver || host.notify("failure", this.meter.part, error.message));
    if (!this.isOver) this.cancel = host.clock.after(periodMs, () => void this.sweepEvery(periodMs));
  }

  /** Resolves once the broker has them, and with them all that the sweeps before have sent. */
  deliver(items: Item[]): Promise<void> {
    return this.queue.run(async () => {
      for (const item of items) {
        const devices = this.worlds.get(item.log);
        if (!devices || (item.type !== "readings" && item.type !== "event")) continue;
        if (devices.needsSweep(item)) await this.sweep(devices);
        const { messages, lost } = devices.messagesOf(item);
        await this.send(messages);
        this.meter.refused += lost;
        if (lost) this.host.notify("refusal", item.log, `${lost} values are of entities or fields that are gone`);
      }
    });
  }
}
