// Watches a replay for what `verify` reports.

import type { Setting } from "../../axion/schema.ts";
import { CELL_INTS, Column, Input, OPERAND } from "../../world/abi.ts";
import { Verdict } from "../../world/batch.ts";
import { endAt, entityAt, numberAt, symbolAt, verdictAt, wordAt } from "../../world/cells.ts";
import { isQuiet, readFrame } from "../../world/frame.ts";
import { Names } from "../../world/names.ts";
import { Reader } from "../../world/reader.ts";
import type { World } from "../../world/world.ts";
import { LogFault } from "../fault.ts";
import { CHANGES_MAX } from "../limits.ts";
import type { Observer } from "../replay/observer.ts";

export interface Counts {
  /** Readings with an accepted value. */
  readings: number;
  refused: number;
  backfill: number;
  /** Readings kept at their arrival, because the time that they gave was not credible. */
  retimed: number;
}

export function noCounts(): Counts {
  return { readings: 0, refused: 0, backfill: 0, retimed: 0 };
}

export interface Tally extends Counts {
  /** Each base record that is not routine, with the world time that the replay had reached before it. */
  bases: { bytes: Uint8Array; beforeMs: number }[];
  /** Each setting that one entity has of its own. */
  overrides: { frame: number; entity: string; setting: Setting; word: bigint }[];
  alarms: number;
  nowMs: number;
}

/** Adds up the kernel's verdicts on a frame's cells. */
export function countVerdicts(cells: Int32Array, counts: Counts): void {
  for (let head = 0; head < cells.length; ) {
    const end = endAt(cells, head);
    if (symbolAt(cells, head) === Input.reading) {
      let accepted = 0;
      for (let cell = head + CELL_INTS; cell < end; cell += CELL_INTS) {
        if (symbolAt(cells, cell) === OPERAND) {
          if (cell === head + CELL_INTS && numberAt(cells, cell) === 0) counts.retimed++;
          continue;
        }
        const verdict = verdictAt(cells, cell);
        if (verdict === Verdict.accepted) accepted = 1;
        else if (verdict === Verdict.backfill) counts.backfill++;
        else counts.refused++;
      }
      counts.readings += accepted;
    }
    head = end;
  }
}

export function observe(log: string): Observer<Tally> {
  const tally: Tally = { ...noCounts(), bases: [], overrides: [], alarms: 0, nowMs: 0 };
  const names = new Names(log);
  let overrides = 0;

  function noteOverride(world: World, frame: number, index: number, setting: number, word: bigint): void {
    if (++overrides > CHANGES_MAX) throw new LogFault(frame, `the file changes over ${CHANGES_MAX} settings`);
    const entity = names.of(world, world.handleOf(index));
    tally.overrides.push({ frame, entity, setting: world.schema.settings[setting], word });
  }

  /** A state that is given, not replayed, can hold settings that no input in the file made. */
  function noteGivenState(world: World, frame: number): void {
    for (let index = 0; index < world.used; index++) {
      if (world.typeOf(index) < 0) continue;
      for (const [setting, usual] of world.parameters.settings.entries()) {
        const word = world.get(index, Column.firstSetting + setting);
        if (word !== usual) noteOverride(world, frame, index, setting, word);
      }
    }
  }

  function noteOverrides(world: World, frame: number, cells: Int32Array): void {
    for (let head = 0; head < cells.length; head = endAt(cells, head)) {
      if (symbolAt(cells, head) !== Input.set) continue;
      let setting = numberAt(cells, head + CELL_INTS) - Column.firstSetting;
      for (let cell = head + 2 * CELL_INTS; cell < endAt(cells, head); cell += CELL_INTS, setting++) {
        if (setting >= world.schema.settings.length) break;
        noteOverride(world, frame, entityAt(cells, head), setting, wordAt(cells, cell));
      }
    }
  }

  let isFirst = true;

  function noteFrame(world: World, number: number, bytes: Uint8Array): void {
    const frame = readFrame(new Reader(bytes));
    if (frame.kind === "run") for (const event of frame.events) tally.alarms += event.kind === "raised" ? 1 : 0;
    else if (isFirst || frame.cause !== "routine") tally.bases.push({ bytes: bytes.slice(), beforeMs: tally.nowMs });
    if (frame.kind === "base" && (isFirst || frame.state)) noteGivenState(world, number);
  }

  return {
    afterFrame(world, number, bytes, cells): void {
      countVerdicts(cells, tally);
      noteOverrides(world, number, cells);
      if (!isQuiet(bytes)) noteFrame(world, number, bytes);
      tally.nowMs = world.nowMs;
      isFirst = false;
    },
    drain: (): Tally => ({ ...tally, bases: tally.bases.splice(0), overrides: tally.overrides.splice(0) }),
  };
}
