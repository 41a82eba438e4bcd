// Brings the query tables up to date with logs. This one way serves a hub as it runs, a query that finds them behind,
// a file, a rebuild and verification. Any number of fillers may work on the same tables: each locks a world first.

import { hex, sameBytes } from "../../base/bytes.ts";
import { Reader } from "../../base/cbor-reader.ts";
import { OrixError } from "../../base/errors.ts";
import { heartbeat } from "../../base/rpc.ts";
import { LogFault } from "../../log/fault.ts";
import { memoryBytesMax } from "../../log/node/memory.ts";
import { decodeBundle } from "../../pack/bundle.ts";
import { type BaseFrame, readFrame } from "../../world/frame.ts";
import { BATCH_CELLS, PAGE_FRAMES, WORLDS_A_BATCH } from "../query/limits.ts";
import { kernelOf } from "../source/segments.ts";
import type { Source } from "../source/source.ts";
import { type Anchor, Cursor, type Pack } from "./replay.ts";
import { Batch, EVERY_VIEW } from "./tables/batch.ts";
import { layoutOf } from "./tables/layout.ts";
import { Rows } from "./tables/rows.ts";
import { Present } from "./tables/state-rows.ts";
import { ENTITIES, LOGS, PRESENT, type Progress, SEARCH, type Tables, timeCell, writing } from "./tables/tables.ts";

/** One log, as far as it had come at one moment. */
export interface Listed {
  name: string;
  /** The name under which its rows are kept. */
  world: string;
  serial: number;
  /**
   * Its first frame, the first that gives rows, and the one after its last.
   * A fork leaves those that it shares to its predecessor.
   */
  start: number;
  first: number;
  end: number;
  source: Source;
  /** In hexadecimal. */
  headAfter(frames: number): Promise<string | undefined>;
}

export interface Listing {
  logs(worlds: string[]): Promise<Listed[]>;
  /** Says which frames are about to be read, from many logs. */
  expect?(wanted: [log: Listed, first: number, end: number][]): Promise<void>;
}

interface Live {
  cursor: Cursor;
  present: Present;
  /** As the tables had it when the cursor paused. */
  head: string;
}

/** A list of one length, so that the statement that takes it is prepared once. */
export const WORLD_LIST = Array(WORLDS_A_BATCH).fill("?").join();
export const listOf = (worlds: string[]): (string | null)[] =>
  Array.from({ length: WORLDS_A_BATCH }, (_, i) => worlds[i] ?? null);

const baseIn = (bytes: Uint8Array): BaseFrame => readFrame(new Reader(bytes)) as BaseFrame;

/** The last base record before `frame` that knows the time, or else the first. */
async function anchorOf({ source, start }: Listed, frame: number): Promise<Anchor> {
  if (frame === 0) return { number: 0, state: undefined };
  const { bases } = await source.extent(start);
  const found = bases.findLast((bytes) => baseIn(bytes).number < frame && baseIn(bytes).utcOffsetMs !== undefined);
  if (bases.length === 0) throw new LogFault(start, "the store has lost it");
  const { number, cause, state } = baseIn(found ?? bases[0]);
  return { number, state: cause === "start" ? undefined : (state ?? (await source.state(number))) };
}

export class Filler {
  private readonly tables: Tables;
  private readonly listing: Listing;
  private readonly cursorsMax: number;
  private readonly packs = new Map<string, Pack>();
  /** By the id of their log. */
  private readonly lives = new Map<number, Live>();

  /** It keeps up to `cursorsMax` replays, so that their logs' next frames need none of those before. */
  constructor(tables: Tables, listing: Listing, cursorsMax = 0) {
    this.tables = tables;
    this.listing = listing;
    this.cursorsMax = cursorsMax;
  }

  /** With `isPassing`, it keeps no replay that it did not have. */
  async fill(worlds: string[], isPassing = false): Promise<void> {
    for (let i = 0; i < worlds.length; i += WORLDS_A_BATCH) {
      for (let left = worlds.slice(i, i + WORLDS_A_BATCH); left.length; ) {
        left = await writing(this.tables, left, () => this.step(left, isPassing));
      }
    }
  }

  /**
   * Within a transaction, does one batch, and gives the worlds that have more to do.
   * After a failure the filler is ahead of the tables, and must not be used again.
   */
  async step(worlds: string[], isPassing = false): Promise<string[]> {
    const { tables, listing, lives } = this;
    const rows = await tables.run<Progress>(`select * from logs where world in (${WORLD_LIST})`, ...listOf(worlds));
    const known = new Map(rows.map((progress) => [`${progress.serial} ${progress.world}`, progress]));
    const pairs = (await listing.logs(worlds)).map((log): [Listed, Progress | undefined] => {
      const progress = known.get(`${log.serial} ${log.world}`);
      known.delete(`${log.serial} ${log.world}`);
      return [log, progress];
    });
    const batch = new Batch();
    for (const progress of known.values()) await this.remove(progress, batch);
    await listing.expect?.(
      pairs.flatMap(([log, progress]) => {
        const next = progress?.frames ?? 0;
        return next < log.end && (next === 0 || lives.has(progress!.id))
          ? [[log, next, Math.min(log.end, next + PAGE_FRAMES)]]
          : [];
      }),
    );
    const left = new Set<string>();
    for (const [log, progress] of pairs) {
      if (batch.size >= BATCH_CELLS || !(await this.follow(log, progress, batch, isPassing))) left.add(log.world);
    }
    await batch.write(tables);
    return [...left];
  }

  /** Half of the kernels' memory is left for the replays that are not kept. */
  private get hasRoom(): boolean {
    const bytes = [...this.packs.values()].reduce((sum, { kernel }) => sum + kernel.bytes.length, 0);
    return this.lives.size < this.cursorsMax && bytes < memoryBytesMax() / 2;
  }

  private forget(id: number): void {
    this.lives.get(id)?.cursor.world?.dispose();
    this.lives.delete(id);
  }

  private async remove({ id }: Progress, batch: Batch): Promise<undefined> {
    this.forget(id);
    for (const from of [EVERY_VIEW, ENTITIES.table]) batch.remove(from, id, "true");
    await this.tables.run("delete from logs where id = ?", id);
  }

  /** Leaves out the rows whose frames the store no longer has. Gives nothing if that is all of them. */
  private async trim(log: Listed, progress: Progress, batch: Batch): Promise<Progress | undefined> {
    const { id, first, frames, head } = progress;
    if (frames < log.first || frames > log.end || first > log.first) return this.remove(progress, batch);
    // A store can be restored from a backup. No replay is kept through that.
    const isSame = frames === first || this.lives.get(id)?.head === head || (await log.headAfter(frames)) === head;
    if (!isSame) return this.remove(progress, batch);
    if (first === log.first) return progress;
    const base = baseIn(await log.source.frames(log.start, log.start + 1));
    // The times that follow were bounded by frames that are gone.
    if (base.utcOffsetMs === undefined) return this.remove(progress, batch);
    const early = "entity in (select number from entities where log = ?) and time <= ? and frame < ?";
    batch.remove(/_readings$|^events$|^notes$/, id, early, id, timeCell(base.worldMs + progress.ahead_ms), log.first);
    batch.remove(SEARCH.table, id, `frame > ${PRESENT} and frame < ?`, log.first);
    return { ...progress, first: log.first };
  }

  private async begin({ world, serial, first }: Listed): Promise<Progress> {
    const sql =
      "insert into logs (world, serial, first, frames, ahead_ms, head) values (?, ?, ?, ?, ?, '') returning *";
    return (await this.tables.run<Progress>(sql, world, serial, first, first, Number.MIN_SAFE_INTEGER))[0];
  }

  /** Says whether it reached the log's end. */
  private async follow(log: Listed, found: Progress | undefined, batch: Batch, isPassing: boolean): Promise<boolean> {
    const trimmed = found && (await this.trim(log, found, batch));
    // Another hub has taken the log over.
    if (found && this.lives.get(found.id)?.head !== found.head) this.forget(found.id);
    if (trimmed && trimmed === found && found.frames === log.end && found.head) return true;
    const progress = { ...(trimmed ?? (await this.begin(log))) };
    const { id, frames } = progress;
    const isKept = this.lives.has(id) || (!isPassing && this.hasRoom);
    try {
      if (!this.lives.has(id)) await this.revive(log, progress, !trimmed);
      await this.advance(log, progress, batch);
      if (progress.frames === log.end && !isKept) this.forget(id);
    } catch (error) {
      if (!(error instanceof OrixError)) throw error;
      this.forget(id);
      batch.takeBack(id, 0);
      if (progress.frames < frames) progress.head = (await log.headAfter(progress.frames)) ?? "";
      progress.fault = error.message;
    }
    batch.cellsOf(LOGS).push(...LOGS.columns.map(([name]) => progress[name as keyof Progress]));
    return progress.frames === log.end || progress.fault !== null;
  }

  private async revive(log: Listed, { id, frames, head }: Progress, isNew: boolean): Promise<void> {
    const sql = "select name from entities where log = ? order by number";
    const entities = isNew ? [] : await this.tables.run<{ name: string | null }>(sql, id);
    const rows = new Rows(
      id,
      log.name,
      entities.map(({ name }) => name),
    );
    const cursor = new Cursor(rows, await anchorOf(log, frames), log.first, frames);
    this.lives.set(id, { cursor, present: new Present(!isNew), head });
  }

  private async packOf({ source }: Listed, { packDigest, number }: BaseFrame): Promise<Pack> {
    const key = hex(packDigest);
    if (!this.packs.has(key)) {
      const bytes = await source.bundle(packDigest);
      const bundle = bytes && decodeBundle(bytes);
      if (!bundle || !sameBytes(bundle.digest, packDigest))
        throw new LogFault(number, "its pack is missing or damaged");
      this.packs.set(key, { kernel: kernelOf(bundle), layout: await layoutOf(this.tables, bundle.schema) });
    }
    return this.packs.get(key)!;
  }

  private async advance(log: Listed, progress: Progress, batch: Batch): Promise<void> {
    const live = this.lives.get(progress.id)!;
    const { cursor } = live;
    cursor.rows.batch = batch;
    let reader = new Reader(new Uint8Array());
    while (cursor.next < log.end) {
      if (reader.at === reader.source.length) {
        reader = new Reader(await log.source.frames(cursor.next, Math.min(log.end, cursor.next + PAGE_FRAMES)));
        if (reader.source.length === 0) throw new LogFault(cursor.next, "the store has lost it");
      }
      const frame = readFrame(reader);
      heartbeat();
      if (cursor.push(frame, frame.kind === "base" ? await this.packOf(log, frame) : undefined)) {
        if (cursor.canPause && batch.size >= BATCH_CELLS) break;
        continue;
      }
      batch.takeBack(progress.id, cursor.from);
      if (cursor.from < progress.frames) batch.remove(EVERY_VIEW, progress.id, "frame >= ?", cursor.from);
      progress.frames = Math.min(progress.frames, cursor.from);
      reader.at = reader.source.length;
    }
    if (cursor.next === log.end) live.present.update(cursor.world, cursor.rows);
    live.head = (await log.headAfter(cursor.next))!;
    const aheadMs = Math.min(Math.max(progress.ahead_ms, cursor.aheadMs), Number.MAX_SAFE_INTEGER);
    Object.assign(progress, {
      frames: cursor.next,
      head: live.head,
      ahead_ms: aheadMs,
      time: timeCell(cursor.nowUtcMs),
      fault: null,
    });
  }
}
