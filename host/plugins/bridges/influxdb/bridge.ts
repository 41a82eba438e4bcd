// Writes every reading, output and event to InfluxDB, from the outbox.

import type { Item } from "../../../runtime/outbox/items.ts";
import type { Bridge, BridgeContext } from "../bridge.ts";
import { DELIVERY_ITEMS, LINES_PER_REQUEST } from "../limits.ts";
import { HttpSink, type SinkFormat, sinkItemTypes } from "../sink.ts";
import type { InfluxPlan } from "./config.ts";
import { type LastTimes, LineWriter } from "./lines.ts";

const FORMAT: SinkFormat<string> = {
  type: "text/plain; charset=utf-8",
  isGzipped: true,
  file: "influxdb.lp",
  bodyOf: (lines) => `${lines.join("\n")}\n`,
  isPartial: (answer) => answer.includes("partial write"),
};

export function open(plan: InfluxPlan, context: BridgeContext): Bridge {
  const sink = new HttpSink(plan, FORMAT, context);
  const lastTimes: LastTimes = new Map();

  async function deliver(items: Item[]): Promise<void> {
    const writer = new LineWriter(context.name, lastTimes);
    const lines: string[] = [];
    for (const item of items) {
      if ("readings" in item) writer.addReadings(item, lines);
      if (item.type === "event") writer.addEvent(item, lines);
      while (lines.length >= LINES_PER_REQUEST) await sink.send(lines.splice(0, LINES_PER_REQUEST));
    }
    if (lines.length) await sink.send(lines);
    writer.commit();
  }
  return { consumer: { wants: sinkItemTypes(plan), batch: DELIVERY_ITEMS, deliver } };
}
