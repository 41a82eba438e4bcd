// A stable sort by time in bounded memory: sorted runs go to a temporary file, and are merged from there.

import { deserialize, serialize } from "node:v8";
import type { ReadingBatch } from "../world/batch.ts";
import { createScratch, type Scratch } from "./bytes.ts";
import { SORT_VALUES } from "./limits.ts";
import { appendRow, type Block, batchFor, emptyBatch, orderingTimes, type Pass } from "./pass.ts";

interface Cursor {
  blocks: Iterator<Block>;
  block: Block;
  row: number;
  /** The run's place in the file, which breaks ties. */
  rank: number;
}

function* sortedBlocks(run: ReadingBatch): Generator<Block> {
  const times = orderingTimes(run);
  const order = Array.from({ length: run.rows }, (_, row) => row).sort((a, b) =>
    times[a] < times[b] ? -1 : times[a] > times[b] ? 1 : 0,
  );
  const block = batchFor(run.fields, []);
  for (let at = 0; at < order.length; at++) {
    if (!appendRow(block, run, order[at]) && at < order.length - 1) continue;
    yield block;
    emptyBatch(block);
  }
}

/** Writes the run out, and returns the way to read it back. */
function spill(run: ReadingBatch, scratch: Scratch): Iterator<Block> {
  const starts = [scratch.size];
  for (const block of sortedBlocks(run)) {
    scratch.append(serialize({ ...block, fields: undefined }));
    starts.push(scratch.size);
  }
  emptyBatch(run);
  return (function* (): Generator<Block> {
    for (let at = 1; at < starts.length; at++) {
      const bytes = Buffer.allocUnsafe(starts[at] - starts[at - 1]);
      scratch.read(bytes, starts[at - 1]);
      yield deserialize(bytes);
    }
  })();
}

function precedes(a: Cursor, b: Cursor): boolean {
  const difference = orderingTimes(a.block)[a.row] - orderingTimes(b.block)[b.row];
  return difference < 0 || (difference === 0 && a.rank < b.rank);
}

/** Restores a binary heap whose first cursor has changed. */
function siftDown(heap: Cursor[]): void {
  const cursor = heap[0];
  let at = 0;
  for (let child = 1; child < heap.length; at = child, child = 2 * at + 1) {
    if (child + 1 < heap.length && precedes(heap[child + 1], heap[child])) child++;
    if (precedes(cursor, heap[child])) break;
    heap[at] = heap[child];
  }
  heap[at] = cursor;
}

function mergeInto(batch: ReadingBatch, heap: Cursor[]): void {
  for (let full = false; !full && heap.length > 0; siftDown(heap)) {
    const cursor = heap[0];
    full = appendRow(batch, cursor.block, cursor.row++);
    if (cursor.row < cursor.block.rows) continue;
    cursor.block = cursor.blocks.next().value;
    cursor.row = 0;
    if (cursor.block) continue;
    heap[0] = heap.at(-1)!;
    if (--heap.length === 0) return;
  }
}

function* merge(runs: Iterator<Block>[], { fields, names }: ReadingBatch): Generator<ReadingBatch> {
  const cursors = runs.map((blocks, rank): Cursor => ({ blocks, block: blocks.next().value, row: 0, rank }));
  const heap = cursors.filter(({ block }) => block).sort((a, b) => (precedes(a, b) ? -1 : 1));
  // Entities are numbered as they would be in a file that was sorted to begin with.
  const sortedNames: string[] = [];
  const numbers = new Int32Array(names.length).fill(-1);
  const batch = batchFor(fields, sortedNames);
  while (heap.length > 0) {
    mergeInto(batch, heap);
    for (let row = 0; row < batch.rows; row++) {
      const entity = batch.entities[row];
      if (numbers[entity] < 0) numbers[entity] = sortedNames.push(names[entity]) - 1;
      batch.entities[row] = numbers[entity];
    }
    yield batch;
    emptyBatch(batch);
  }
}

export function* sortByTime(pass: Pass, runValues = SORT_VALUES): Pass {
  const runs: Iterator<Block>[] = [];
  let scratch: Scratch | undefined;
  let run: ReadingBatch | undefined;
  try {
    let step = pass.next();
    for (; !step.done; step = pass.next()) {
      run ??= batchFor(step.value.fields, step.value.names, runValues);
      for (let row = 0; row < step.value.rows; row++) {
        // A text takes as much memory as several numbers.
        if (!appendRow(run, step.value, row) && run.wide.size * 8 < runValues) continue;
        scratch ??= createScratch();
        runs.push(spill(run, scratch));
      }
    }
    if (run) yield* merge([...runs, sortedBlocks(run)], run);
    return { ...step.value, sorted: true };
  } finally {
    scratch?.close();
  }
}
