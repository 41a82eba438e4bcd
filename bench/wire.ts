// Bytes a value on the wire, at 60 readings a message, for every numeric column of a table.

import { basename } from "node:path";
import { brotliCompressSync } from "node:zlib";
import { record } from "../host/log/node/record.ts";
import { openBytes } from "../host/readings/bytes.ts";
import { findLayout, isNumber } from "../host/readings/table/layout.ts";
import { TAG_BYTES } from "../host/world/abi.ts";
import { MISSING, type ReadingBatch } from "../host/world/batch.ts";
import { BATCH_DEFAULT } from "../host/world/limits.ts";
import { packFromSource } from "../tests/packs.ts";
import { fridge, noise, weather, writeSeries } from "./series.ts";

type Row = (number | null)[];

/** The headings of the columns that hold measurements. */
async function measuredColumns(file: string): Promise<string[]> {
  const { headings, sample } = findLayout({ file, bytes: await openBytes(file), firstLine: 1 }, () => false);
  const cellsOf = (column: number): string[] => sample.map((cells) => cells[column]?.trim() ?? "");
  const isRowNumber = (cells: string[]): boolean => cells.every((cell, i) => Number(cell) === Number(cells[0]) + i);
  return headings.filter((_, i) => cellsOf(i).every(isNumber) && !isRowNumber(cellsOf(i)));
}

function rowsOf({ fields, rows, times, mantissas, places }: ReadingBatch): Row[] {
  const value = (i: number): number | null => (places[i] === MISSING ? null : mantissas[i] / 10 ** places[i]);
  return Array.from({ length: rows }, (_, row) => [
    times[row],
    ...fields.map((_, f) => value(row * fields.length + f)),
  ]);
}

/** The peers: an array for each column, brotli at its best, and no authentication. Times are in seconds. */
function brotliBytes(rows: Row[], isStepped: boolean): number {
  let bytes = 0;
  for (let first = 0; first < rows.length; first += BATCH_DEFAULT) {
    const message = rows.slice(first, first + BATCH_DEFAULT);
    const columns = message[0].map((_, column) => message.map((row) => row[column]));
    columns[0] = columns[0].map((time, i, times) => (time! - (isStepped && i ? times[i - 1]! : 0)) / 1000);
    bytes += brotliCompressSync(JSON.stringify(columns)).length;
  }
  return bytes;
}

async function measure(file: string): Promise<{ orix: number; plain: number; stepped: number; alone: number }> {
  const columns = await measuredColumns(file);
  const inputs = columns.map((_, i) => `@input c${i}: fixed`);
  const pack = await packFromSource(`namespace bench.wire\nentity Table { ${inputs.join(", ")} }`);
  const map = Object.fromEntries(columns.map((column, i) => [`c${i}`, column]));
  const rows: Row[] = [];
  const collect = {
    frame(): void {},
    batch: (batch: ReadingBatch) => void rows.push(...rowsOf(batch)),
    restart: () => void rows.splice(0),
  };
  const { wireBytes } = await record(pack, file, { map }, collect);
  const values = rows.reduce((sum, row) => sum + row.filter((cell) => cell !== null).length - 1, 0);

  const sizes: number[] = [];
  const weigh = {
    frame: (bytes: Uint8Array) => void sizes.push(bytes.length + TAG_BYTES),
    restart: () => void sizes.splice(0),
  };
  await record(
    pack,
    file,
    { map: { ...Object.fromEntries(Object.keys(map).map((name) => [name, ""])), c0: map.c0 }, batch: 1 },
    weigh,
  );
  return {
    orix: wireBytes / values,
    plain: brotliBytes(rows, false) / values,
    stepped: brotliBytes(rows, true) / values,
    alone: sizes.sort((a, b) => a - b)[Math.floor(0.99 * sizes.length)],
  };
}

export async function run(files: string[]): Promise<void> {
  const generated = (): string[] =>
    Object.entries({ fridge, weather, noise }).map(([name, series]) => writeSeries(name, series(), 10_000));
  const round = (number: number): number => Number(number.toFixed(2));
  const table: Record<string, object> = {};
  const ratios: [number, number][] = [];
  for (const file of files.length ? files : generated()) {
    const { orix, plain, stepped, alone } = await measure(file);
    ratios.push([plain / orix, stepped / orix]);
    table[basename(file)] = {
      orix: round(orix),
      "JSON columns + brotli": round(plain),
      "with times as steps": round(stepped),
      "one value alone, p99": alone,
    };
  }
  console.log("Wire: bytes a value at 60 readings a message. Ours include the tag and base records.");
  console.table(table);
  const mean = (peer: number): number =>
    round(ratios.reduce((all, ratio) => all * ratio[peer], 1) ** (1 / ratios.length));
  console.log(`As a geometric mean, ${mean(0)}× smaller than JSON columns, and ${mean(1)}× with times as steps.`);
  console.log("Targets: 2.5× on real series; never larger on noise; 26 bytes for a value alone.");
}
