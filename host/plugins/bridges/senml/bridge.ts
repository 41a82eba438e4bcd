// Sends every reading, output and event as SenML, from the feed: to a topic of the site's broker, or to a URL.

import type { Item } from "../../../runtime/outbox/items.ts";
import type { Bridge, Host } from "../bridge.ts";
import { DELIVERY_ITEMS, READINGS_A_PACK } from "../limits.ts";
import { type Format, Sink, sinkWants } from "../sink.ts";
import type { Plan } from "./config.ts";
import { eventRecords, packOf, type Records, readingRecords } from "./records.ts";

const FORMAT: Format<Records> = {
  type: "application/senml+json",
  isGzipped: false,
  file: "senml.jsonl",
  bodyOf: packOf,
};

function topicSink(topic: string, host: Host): Pick<Sink<Records>, "send"> {
  const meter = host.meter(topic);
  return {
    async send(records: Records[]): Promise<void> {
      const { bus } = host;
      const pack = packOf(records);
      if (records.length > 1 && Buffer.byteLength(pack) > (bus.payloadBytesMax?.(topic) ?? Number.POSITIVE_INFINITY)) {
        await this.send(records.slice(0, records.length >> 1));
        return this.send(records.slice(records.length >> 1));
      }
      if (!bus.isUp) meter.problem = "the broker is not connected";
      // A broker refuses for its own reasons, such as its list of access, so the pack waits for that to be put right.
      meter.problem = (await bus.send(topic, pack, false)) ?? null;
      if (meter.problem) throw new Error(meter.problem);
      meter.sent += records.length;
    },
  };
}

export function open(plan: Plan, host: Host): Bridge {
  const sink = "topic" in plan ? topicSink(plan.topic, host) : new Sink(plan, FORMAT, host);

  async function deliver(items: Item[]): Promise<void> {
    let records: Records[] = [];
    for (const item of items) {
      if ("readings" in item) records = records.concat(readingRecords(host.name, item));
      if (item.type === "event") records.push(eventRecords(host.name, item));
      while (records.length >= READINGS_A_PACK) await sink.send(records.splice(0, READINGS_A_PACK));
    }
    if (records.length) await sink.send(records);
  }
  return { consumer: { wants: sinkWants(plan), batch: DELIVERY_ITEMS, deliver } };
}
