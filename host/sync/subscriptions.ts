// Asks a broker for filters. It keeps track of those that are refused, and asks for them again.

import type { IClientSubscribeOptions, MqttClient } from "mqtt";
import { FILTERS_A_PACKET, RESUBSCRIBE_MS } from "./limits.ts";
import { describeReason, FIRST_ERROR } from "./reason-codes.ts";

function inPackets(filters: string[]): string[][] {
  const length = Math.ceil(filters.length / FILTERS_A_PACKET);
  return Array.from({ length }, (_, i) => filters.slice(i * FILTERS_A_PACKET, (i + 1) * FILTERS_A_PACKET));
}

export class Subscriptions {
  /** The requests of the last connection that have had no answer. Some brokers refuse by closing the connection. */
  readonly unanswered = new Set<string[]>();
  private readonly client: MqttClient;
  private readonly onRefused: (refused: ReadonlyMap<string, string>) => void;
  /** By filter, the broker's reason. */
  private readonly refused = new Map<string, string>();
  private readonly timers = new Set<NodeJS.Timeout>();

  constructor(client: MqttClient, onRefused: (refused: ReadonlyMap<string, string>) => void) {
    this.client = client;
    this.onRefused = onRefused;
    client.on("close", () => this.stop());
    client.on("reconnect", () => this.unanswered.clear());
  }

  /** Resolves with false if the connection ends first. `onGranted` is called once the broker has granted them all. */
  async add(filters: string[], options: IClientSubscribeOptions, onGranted?: () => void): Promise<boolean> {
    const answers = await Promise.all(inPackets(filters).map((some) => this.ask(some, options)));
    if (answers.includes(false)) return false;
    const isRefused = (filter: string): boolean => this.refused.has(filter);
    if (!filters.some(isRefused)) onGranted?.();
    else {
      const timer = setTimeout(() => {
        this.timers.delete(timer);
        void this.add(filters.filter(isRefused), options, onGranted);
      }, RESUBSCRIBE_MS);
      this.timers.add(timer);
    }
    return true;
  }

  /** A filter that the broker will not give up costs only messages that nobody takes, so that is no error. */
  async remove(filters: string[]): Promise<void> {
    if (filters.filter((filter) => this.refused.delete(filter)).length) this.onRefused(this.refused);
    await Promise.allSettled(inPackets(filters).map((some) => this.client.unsubscribeAsync(some)));
  }

  stop(): void {
    for (const timer of this.timers) clearTimeout(timer);
    this.timers.clear();
  }

  private ask(filters: string[], options: IClientSubscribeOptions): Promise<boolean> {
    return new Promise((resolve) => {
      this.unanswered.add(filters);
      this.client.subscribe(filters, options, (_error, _granted, packet) => {
        if (packet) this.note(filters, packet.granted as number[]);
        resolve(packet !== undefined);
      });
    });
  }

  private note(filters: string[], codes: number[]): void {
    this.unanswered.delete(filters);
    let isChanged = false;
    for (const [i, filter] of filters.entries()) {
      const isRefused = codes[i] >= FIRST_ERROR;
      isChanged ||= isRefused !== this.refused.has(filter);
      if (isRefused) this.refused.set(filter, describeReason(codes[i]));
      else this.refused.delete(filter);
    }
    if (isChanged) this.onRefused(this.refused);
  }
}
