// Sends every reading, output and event as SenML, from the outbox: to a topic of the site's broker, or to a URL.

import type { Item } from "../../../runtime/outbox/items.ts";
import type { Bridge, BridgeContext } from "../bridge.ts";
import { DELIVERY_ITEMS, READINGS_PER_PACK } from "../limits.ts";
import { HttpSink, type SinkFormat, sinkItemTypes } from "../sink.ts";
import type { SenmlPlan } from "./config.ts";
import { eventRecords, packOf, readingRecords, type SenmlRecords } from "./records.ts";

const FORMAT: SinkFormat<SenmlRecords> = {
  type: "application/senml+json",
  isGzipped: false,
  file: "senml.jsonl",
  bodyOf: packOf,
};

function topicSink(topic: string, context: BridgeContext): Pick<HttpSink<SenmlRecords>, "send"> {
  const health = context.addHealth(topic);
  return {
    async send(records: SenmlRecords[]): Promise<void> {
      const { bus } = context;
      const senmlPack = packOf(records);
      if (
        records.length > 1 &&
        Buffer.byteLength(senmlPack) > (bus.payloadBytesMax?.(topic) ?? Number.POSITIVE_INFINITY)
      ) {
        await this.send(records.slice(0, records.length >> 1));
        return this.send(records.slice(records.length >> 1));
      }
      if (!bus.isUp) health.problem = "the broker is not connected";
      // A broker refuses for its own reasons, such as its access list, so it is retried until that is fixed.
      health.problem = (await bus.send(topic, senmlPack, false)) ?? null;
      if (health.problem) throw new Error(health.problem);
      health.sent += records.length;
    },
  };
}

export function open(plan: SenmlPlan, context: BridgeContext): Bridge {
  const sink = "topic" in plan ? topicSink(plan.topic, context) : new HttpSink(plan, FORMAT, context);

  async function deliver(items: Item[]): Promise<void> {
    let records: SenmlRecords[] = [];
    for (const item of items) {
      if ("readings" in item) records = records.concat(readingRecords(context.name, item));
      if (item.type === "event") records.push(eventRecords(context.name, item));
      while (records.length >= READINGS_PER_PACK) await sink.send(records.splice(0, READINGS_PER_PACK));
    }
    if (records.length) await sink.send(records);
  }
  return { consumer: { wants: sinkItemTypes(plan), batch: DELIVERY_ITEMS, deliver } };
}
