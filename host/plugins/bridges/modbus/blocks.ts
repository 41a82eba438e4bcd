// Which points are read with one request.

import { BITS_PER_READ, REGISTERS_PER_READ } from "../limits.ts";
import { isBit, type ModbusPoint, type ModbusTable } from "./points.ts";

export interface ReadBlock {
  table: ModbusTable;
  address: number;
  size: number;
  /** In the order of their addresses. */
  points: ModbusPoint[];
}

/** A block spans at most `gap` unlisted addresses at a time, and never splits a point. */
export function blocksOf(points: ModbusPoint[], gap: number): ReadBlock[] {
  const blocks: ReadBlock[] = [];
  for (const point of points.toSorted((a, b) => a.table.localeCompare(b.table) || a.address - b.address)) {
    const { table, address } = point;
    const last = blocks.at(-1);
    const size = last ? Math.max(last.size, address + point.size - last.address) : 0;
    const fits = size <= (isBit(table) ? BITS_PER_READ : REGISTERS_PER_READ);
    if (last?.table === table && fits && address <= last.address + last.size + gap) {
      last.size = size;
      last.points.push(point);
    } else blocks.push({ table, address, size: point.size, points: [point] });
  }
  return blocks;
}

/** For a block that the device refuses: it may lack one address, or take fewer at a time. */
export function splitBlock({ points }: ReadBlock, gap: number): ReadBlock[] {
  const middle = points.length >> 1;
  return [...blocksOf(points.slice(0, middle), gap), ...blocksOf(points.slice(middle), gap)];
}
