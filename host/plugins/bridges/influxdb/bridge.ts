// Writes every reading, output and event to InfluxDB, from the feed.

import type { Item } from "../../../runtime/outbox/items.ts";
import type { Bridge, Host } from "../bridge.ts";
import { DELIVERY_ITEMS, LINES_A_REQUEST } from "../limits.ts";
import { type Format, Sink, sinkWants } from "../sink.ts";
import type { Plan } from "./config.ts";
import { Lines, type Memory } from "./lines.ts";

const FORMAT: Format<string> = {
  type: "text/plain; charset=utf-8",
  isGzipped: true,
  file: "influxdb.lp",
  bodyOf: (lines) => `${lines.join("\n")}\n`,
  isPartial: (answer) => answer.includes("partial write"),
};

export function open(plan: Plan, host: Host): Bridge {
  const sink = new Sink(plan, FORMAT, host);
  const memory: Memory = new Map();

  async function deliver(items: Item[]): Promise<void> {
    const writer = new Lines(host.name, memory);
    const lines: string[] = [];
    for (const item of items) {
      if ("readings" in item) writer.addReadings(item, lines);
      if (item.type === "event") writer.addEvent(item, lines);
      while (lines.length >= LINES_A_REQUEST) await sink.send(lines.splice(0, LINES_A_REQUEST));
    }
    if (lines.length) await sink.send(lines);
    writer.remember();
  }
  return { consumer: { wants: sinkWants(plan), batch: DELIVERY_ITEMS, deliver } };
}
