// Watches a replay for the last reading or alarm at or before a time, and for where a proof of it could start and end.

import { readFrame } from "../../world/frame.ts";
import { Names } from "../../world/names.ts";
import { Reader } from "../../world/reader.ts";
import { describeEvent } from "../../world/state.ts";
import type { Value } from "../../world/values.ts";
import type { World } from "../../world/world.ts";
import { observe as observeRows, type RowOptions } from "../export/rows.ts";
import type { Observer } from "../replay/observer.ts";
import { labelTime, spanOfEvent } from "../timeline.ts";

export interface Question {
  /** ISO 8601 UTC. */
  at: string;
  entity?: string;
  /** Asks for an alarm of this rule, in place of a reading. */
  alarm?: string;
}

/** A row as `export` gives it, or an event as `run` does. */
export type Claim = { time: string; entity: string } & Record<string, Value>;

export interface Found {
  claim: Claim;
  frame: number;
  /** The base record of its segment, and the state there. */
  base: { number: number; state: Uint8Array };
  /** The first frame after it before which a file can end, if there is one. */
  end?: number;
}

export type ClaimOptions = Pick<RowOptions, "schemas" | "spans"> & Question;

const ROW_START = '{"time":"';

export function observe(log: string, options: ClaimOptions): Observer<Found | undefined> {
  const { at, entity, alarm, spans } = options;
  const rows = alarm === undefined ? observeRows(log, { ...options, format: "jsonl", derived: false }) : undefined;
  const names = new Names(log);
  const entityText = `","entity":${entity === undefined ? "" : JSON.stringify(entity)}`;
  // A time that is only known by bounds proves no instant.
  const isInTime = (time: string): boolean => time <= at && !time.includes("/");
  let base: Found["base"];
  let found: Found | undefined;

  /** Only the last row that could be the claim is parsed. Each starts with its time and its entity. */
  function latestRow(text: string): Claim[] {
    let latest = "";
    let latestTime = "";
    for (const row of text.split("\n")) {
      const end = row.indexOf('"', ROW_START.length);
      const time = row.slice(ROW_START.length, end);
      if (time < latestTime || !isInTime(time) || !row.startsWith(entityText, end)) continue;
      latest = row;
      latestTime = time;
    }
    return latest ? [JSON.parse(latest)] : [];
  }

  function claimsIn(world: World, number: number, bytes: Uint8Array, cells: Int32Array): Claim[] {
    rows?.afterFrame(world, number, bytes, cells);
    const frame = readFrame(new Reader(bytes));
    if (frame.kind === "base") {
      base = { number, state: world.state() };
      return [];
    }
    if (rows) return latestRow(rows.drain(world));
    return frame.events
      .filter(({ kind, code }) => kind === "raised" && world.schema.rules[code]?.name === alarm)
      .map((event) => {
        const label = (worldMs: number): string => labelTime(spanOfEvent(spans, number, event.worldMs), worldMs);
        return describeEvent(world, names, event, label) as unknown as Claim;
      });
  }

  return {
    ...rows,
    afterFrame(world, number, bytes, cells): void {
      if (found && cells.length) found.end ??= number;
      for (const claim of claimsIn(world, number, bytes, cells)) {
        if (!isInTime(claim.time) || (entity ?? claim.entity) !== claim.entity) continue;
        if (!found || claim.time >= found.claim.time) found = { claim, frame: number, base };
      }
    },
    drain: (): Found | undefined => found,
  };
}
