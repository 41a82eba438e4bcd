// The auditor's side of a device's ratchet: see assembly/device/ratchet.ts.

import { createHmac } from "node:crypto";
import { sameBytes } from "../../base/bytes.ts";
import { CELL_INTS, Input, TAG_BYTES } from "../../world/abi.ts";
import { endAt, symbolAt, worldMsAt } from "../../world/cells.ts";
import { type BaseFrame, readFrame } from "../../world/frame.ts";
import { Reader } from "../../world/reader.ts";
import { LogFault } from "../fault.ts";
import { PERIODS_MAX } from "../limits.ts";

const KEY_BYTES = 32;

export interface Link {
  number: number;
  bytes: Uint8Array;
  cells: Int32Array;
  /** The chain's head before it. */
  before: Uint8Array;
}

export interface Stamps {
  /** The periods that were checked. */
  periods: number;
  /** The last stamp covers the frames before this one, and the world time up to this. */
  frame: number;
  worldMs: number;
}

function mac(key: Uint8Array, label: string, text: Uint8Array): Uint8Array {
  return createHmac("sha256", key).update(label).update(text).digest();
}

function nextKey(key: Uint8Array): Uint8Array {
  return mac(key, "R", new Uint8Array(KEY_BYTES));
}

/** The two operands of the stamp that opens a frame. */
function tagIn(cells: Int32Array): Uint8Array {
  const words = [1, 2].flatMap((cell) => [...cells.subarray(cell * CELL_INTS + 2, (cell + 1) * CELL_INTS)]);
  return new Uint8Array(Int32Array.from(words).buffer);
}

/** Demands one stamp for each period, at its very end, all under one of the seeds. */
export function checkStamps(links: Iterable<Link>, periodMs: number, seeds: Uint8Array[]): Stamps {
  const stamps: Stamps = { periods: 0, frame: 0, worldMs: 0 };
  let keys = seeds;
  let period: number | undefined;
  for (const { number, bytes, cells, before } of links) {
    const frame = cells.length ? undefined : readFrame(new Reader(bytes));
    if (period === undefined) {
      period = Math.floor((frame as BaseFrame).worldMs / periodMs);
      if (period > PERIODS_MAX) throw new LogFault(number, `its ratchet has turned over ${PERIODS_MAX} times`);
      for (let turns = 0; turns < period; turns++) keys = keys.map(nextKey);
    }
    let latestMs = frame?.kind === "base" ? frame.worldMs : 0;
    for (let head = 0; head < cells.length; head = endAt(cells, head)) {
      latestMs = worldMsAt(cells, head);
      if (symbolAt(cells, head) !== Input.stamp) continue;
      if (head > 0 || latestMs !== (period + 1) * periodMs) throw new LogFault(number, "its stamp is out of turn");
      const tag = tagIn(cells);
      keys = keys.filter((key) => sameBytes(mac(key, "S", before).subarray(0, TAG_BYTES), tag)).map(nextKey);
      if (keys.length === 0)
        throw new LogFault(number, `the stamp of period ${period} is not over these frames, under your seed`);
      Object.assign(stamps, { periods: stamps.periods + 1, frame: number, worldMs: latestMs });
      period++;
    }
    if (latestMs < (period + 1) * periodMs) continue;
    const cause = frame?.kind === "base" ? ", as it lies in a gap, where anything could be hidden" : "";
    throw new LogFault(number, `period ${period} has no stamp${cause}`);
  }
  return stamps;
}
