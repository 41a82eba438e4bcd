// The bridges' own coding and Modbus client, beside the usual library for each.

import { once } from "node:events";
import { type AddressInfo, connect, createServer } from "node:net";
import { Point } from "@influxdata/influxdb-client";
import modbus from "jsmodbus";
import sparkplug from "sparkplug-payload";
import { Bench } from "tinybench";
import { LineWriter } from "../../host/plugins/bridges/influxdb/lines.ts";
import { ModbusConnection } from "../../host/plugins/bridges/modbus/connection.ts";
import { type ModbusPoint, readPoint } from "../../host/plugins/bridges/modbus/points.ts";
import { packOf, readingRecords } from "../../host/plugins/bridges/senml/records.ts";
import { DataType, writePayload } from "../../host/plugins/bridges/sparkplug/payload.ts";
import type { Reading, ReadingsItem } from "../../host/runtime/outbox/items.ts";

const START_MS = Date.UTC(2026, 0);

type Job = () => unknown;
type Row = { case: string; "orix ns": number; peer: string; "peer ns": number; faster: number };

async function compare(name: string, count: number, ours: Job, peer: string, theirs: Job): Promise<Row> {
  const bench = new Bench({ time: 500, warmupTime: 250, throws: true }).add("orix", ours).add(peer, theirs);
  const [a, b] = (await bench.run()).map(
    ({ result }) => (1e6 * (result as { latency: { p50: number } }).latency.p50) / count,
  );
  return { case: name, "orix ns": Math.round(a), peer, "peer ns": Math.round(b), faster: Number((b / a).toFixed(1)) };
}

/** As it comes out of the store. */
function frameOf(count: number): ReadingsItem {
  const fields = [
    { of: "Fridge", name: "temperature", kind: "fixed", unit: "°C" },
    { of: "Fridge", name: "door.open", kind: "bool" },
  ];
  const readings = Array.from({ length: count }, (_, i): Reading => {
    return [`fridge ${i % 100}`, START_MS + 7 * i, 0, `${(30 + (i % 31)) / 10}`, 1, i % 9 === 0];
  });
  return JSON.parse(JSON.stringify({ type: "readings", log: "fridges", fields, readings }));
}

function timeInflux(item: ReadingsItem): Promise<Row> {
  const memory = new Map();
  function ours(): Buffer {
    const [writer, lines] = [new LineWriter("store", memory), [] as string[]];
    writer.addReadings(item, lines);
    writer.commit();
    return Buffer.from(lines.join("\n"));
  }
  const lineOf = ([entity, utcMs, , temperature, , open]: Reading): string | undefined =>
    new Point("Fridge")
      .tag("entity", entity)
      .tag("site", "store")
      .tag("world", "fridges")
      .floatField("temperature", temperature)
      .booleanField("door.open", open)
      .timestamp(`${utcMs}000000`)
      .toLineProtocol();
  const { length } = item.readings;
  return compare(`line protocol, ${length}`, length, ours, "influxdb-client", () =>
    Buffer.from(item.readings.map(lineOf).join("\n")),
  );
}

function timeSenml(item: ReadingsItem): Promise<Row> {
  function theirs(): Buffer {
    const records: object[] = [];
    for (const [entity, utcMs, , temperature, , vb] of item.readings) {
      const bn = `orix/store/fridges/${encodeURIComponent(entity).replaceAll("%", ":")}/`;
      records.push(
        { bn, bt: utcMs / 1000, n: "temperature", u: "Cel", v: Number(temperature) },
        { n: "door.open", vb },
      );
    }
    return Buffer.from(JSON.stringify(records));
  }
  const { length } = item.readings;
  return compare(
    `SenML, ${length}`,
    length,
    () => Buffer.from(packOf(readingRecords("store", item))),
    "JSON.stringify",
    theirs,
  );
}

function timeSparkplug({ readings }: ReadingsItem): Promise<Row> {
  const data = readings.flatMap(([, utcMs, , temperature, , open]) => [
    { alias: 1, datatype: DataType.double, value: temperature as string, utcMs },
    { alias: 2, datatype: DataType.boolean, value: open as boolean, utcMs },
  ]);
  const metrics = data.map(({ alias, value, utcMs }) =>
    alias === 1
      ? { alias, type: "Double", value: Number(value), timestamp: utcMs }
      : { alias, type: "Boolean", value, timestamp: utcMs },
  );
  const { encodePayload } = sparkplug.get("spBv1.0")!;
  const theirs = (): Uint8Array => encodePayload({ timestamp: START_MS, seq: 1, metrics: metrics as never });
  return compare(
    `Sparkplug, ${readings.length}`,
    readings.length,
    () => writePayload(START_MS, data, 1),
    "sparkplug-payload",
    theirs,
  );
}

export async function timeCoding(): Promise<void> {
  const rows: Row[] = [];
  for (const time of [timeInflux, timeSenml, timeSparkplug]) {
    for (const count of [1, 4096]) rows.push(await time(frameOf(count)));
  }
  console.log("Bridges' coding: median time a reading of two values, by the readings in a frame.");
  console.table(rows);
}

export async function timeModbus(): Promise<void> {
  const server = createServer({ noDelay: true }).listen(0, "127.0.0.1");
  new modbus.server.TCP(server, { holding: Buffer.alloc(250, 1) });
  await once(server, "listening");
  const address = { host: "127.0.0.1", port: (server.address() as AddressInfo).port };
  const connection = new ModbusConnection(address);
  const socket = connect({ ...address, noDelay: true });
  const client = new modbus.client.TCP(socket);
  await once(socket, "connect");
  const point = {
    table: "holding",
    type: "int16",
    size: 1,
    order: "ABCD",
    missing: [] as bigint[],
    scale: { digits: 1n, places: 1 },
    offset: { digits: 0n, places: 0 },
  } as ModbusPoint;
  const rows: Row[] = [];
  for (const count of [1, 125]) {
    async function ours(): Promise<string> {
      const data = await connection.read({ id: 1, timeoutMs: 2000 }, "holding", 0, count);
      const values: string[] = [];
      for (let index = 0; index < count; index++) values.push(readPoint(point, data, index));
      return values.join();
    }
    async function theirs(): Promise<string> {
      const { response } = await client.readHoldingRegisters(0, count);
      return Array.from(response.body.valuesAsArray, (raw) => raw / 10).join();
    }
    rows.push(await compare(`Modbus, ${count}`, 1, ours, "jsmodbus", theirs));
  }
  console.log("Modbus: median time a poll over loopback, scaled to text, by its registers. Both include the server's.");
  console.table(rows);
  connection.close();
  socket.destroy();
  server.close();
}
