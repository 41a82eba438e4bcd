// A gateway's commits on SQLite. A small one that only adds inputs or frames goes to the redo log. Any other goes to
// the database, in one transaction with the records that wait.

import { randomInt } from "node:crypto";
import { closeSync, fdatasyncSync, openSync, rmSync, statfsSync, statSync, writeSync } from "node:fs";
import { dirname } from "node:path";
import { syncFolder } from "../../airlock/lock.ts";
import { APPEND_BLOB, CLEAR_BLOBS } from "../append-log.ts";
import type { Parameter, Write } from "../driver.ts";
import { saveFact } from "../facts.ts";
import { SAVE_ACKNOWLEDGED } from "../forwarding.ts";
import { REDO_BLOCK_BYTES, REDO_BLOCKS, REDO_RECORD_BLOCKS_MAX, REDO_ROOM_BYTES } from "../limits.ts";
import { ADD_FRAME, READ_FRAMES, SAVE_RECORD, type StoredFrame } from "../store.ts";
import { type Connection, codeOf } from "./connection.ts";
import {
  applyRecords,
  encodeRecord,
  offsetOf,
  REDO_FACT,
  type RedoRecord,
  readsRedone,
  readUnapplied,
  redoPathOf,
  runRecord,
} from "./redo-log.ts";

/** They are acknowledged before the database has seen them, so none may depend on what another process writes. */
const ROUTINE = new Set([APPEND_BLOB, CLEAR_BLOBS, SAVE_RECORD, ADD_FRAME, SAVE_ACKNOWLEDGED]);
const RECORD_BYTES_MAX = REDO_RECORD_BLOCKS_MAX * REDO_BLOCK_BYTES;

function isRoutine(writes: Write[]): boolean {
  let blobBytes = 0;
  for (const { sql, rows } of writes) {
    if (!ROUTINE.has(sql)) return false;
    for (const row of rows) for (const cell of row) if (cell instanceof Uint8Array) blobBytes += cell.length;
  }
  return blobBytes < RECORD_BYTES_MAX;
}

export class RedoWriter {
  private readonly connection: Connection;
  private readonly path: string;
  private readonly buffer = Buffer.alloc(RECORD_BYTES_MAX);
  /** Undefined until the database's fact says where this run's records start. */
  private file: number | undefined;
  /** A random start keeps the records of other runs from matching. */
  private next = randomInt(2 ** 47);
  private pending: RedoRecord[] = [];
  /** A transaction whose sync failed can still show after a crash, and would hide the records that came after it. */
  private hasFailed = false;

  /** The records of an earlier run must have been applied. */
  constructor(connection: Connection, path: string) {
    this.connection = connection;
    this.path = path;
  }

  /** On a disk that is nearly full it gives false, and commits go to the database. */
  private open(): boolean {
    let file: number | undefined;
    try {
      const { bavail, bsize } = statfsSync(dirname(this.path));
      if (bavail * bsize < REDO_ROOM_BYTES) return false;
      this.connection.transaction(() => this.connection.run([saveFact(REDO_FACT, undefined)]));
      // Whoever may read the database must be able to read this too.
      file = openSync(redoPathOf(this.path), "w", statSync(this.path).mode);
      writeSync(file, this.buffer.fill(0), 0, REDO_BLOCK_BYTES, 0);
      fdatasyncSync(file);
      syncFolder(dirname(this.path));
      this.connection.transaction(() => this.connection.run([saveFact(REDO_FACT, this.next)]));
      this.file = file;
    } catch {
      if (file !== undefined) closeSync(file);
    }
    return this.file !== undefined;
  }

  private writeRecord(bytes: number): boolean {
    try {
      if (writeSync(this.file!, this.buffer, 0, bytes, offsetOf(this.next)) < bytes) return false;
      fdatasyncSync(this.file!);
      return true;
    } catch {
      return false;
    }
  }

  private append(writes: Write[]): boolean {
    const { buffer, next: sequence } = this;
    const blocks = encodeRecord(buffer, sequence, writes);
    const next = sequence + blocks;
    if (blocks === 0 || next - (this.pending[0]?.sequence ?? sequence) > REDO_BLOCKS) return false;
    if (!this.writeRecord(blocks * REDO_BLOCK_BYTES)) {
      // It may be readable all the same, and must not be applied if the commit fails.
      buffer.fill(0);
      this.writeRecord(REDO_BLOCK_BYTES);
      return false;
    }
    this.pending.push({ sequence, next, writes });
    this.next = next;
    return true;
  }

  /** Applies the records that no other process has, and then `writes`, whose own record may just have failed. */
  private apply(writes: Write[], mayHaveRecord = false): void {
    const { connection, file } = this;
    // The numbers that are skipped are those of a record whose write failed, if there is one.
    const next = this.next + REDO_RECORD_BLOCKS_MAX;
    const job = (): void => {
      const unapplied = file === undefined ? 0 : (readUnapplied(connection) ?? 0);
      for (const record of this.pending) if (record.sequence >= unapplied) runRecord(connection, record);
      // If another process has applied that failed record, `writes` are in the database already.
      if (!mayHaveRecord || unapplied <= this.next) connection.run(writes);
      if (file !== undefined) connection.run([saveFact(REDO_FACT, next)]);
    };
    this.hasFailed = true;
    try {
      connection.transaction(job);
    } catch (error) {
      if (codeOf(error) !== "SQLITE_FULL" || this.pending.length === 0) throw error;
      applyRecords(connection, this.pending);
      connection.transaction(job);
    }
    this.hasFailed = false;
    this.pending = [];
    this.next = next;
  }

  commit(writes: Write[]): void {
    const mayAppend = !this.hasFailed && isRoutine(writes) && (this.file !== undefined || this.open());
    if (!mayAppend || !this.append(writes)) this.apply(writes, mayAppend);
  }

  query<Row>(sql: string, parameters: Parameter[]): Row[] {
    if (this.pending.length === 0) return this.connection.query(sql, parameters);
    if (sql === READ_FRAMES) return this.frames(parameters as [string, number, number, number]) as Row[];
    if (readsRedone(sql)) this.apply([]);
    return this.connection.query(sql, parameters);
  }

  /** Each frame is read for the hub as soon as it is committed, so this query is answered without applying anything. */
  private frames(parameters: [device: string, serial: number, first: number, end: number]): StoredFrame[] {
    const [device, serial, first, end] = parameters;
    const frames = this.connection.query<StoredFrame>(READ_FRAMES, parameters);
    const next = (frames.at(-1)?.number ?? first - 1) + 1;
    for (const { sql, rows } of this.pending.flatMap(({ writes }) => writes)) {
      if (sql !== ADD_FRAME) continue;
      for (const row of rows as [string, number, number, Uint8Array, Uint8Array, number][]) {
        const [name, ofSerial, number, bytes, head, readings] = row;
        if (name !== device || ofSerial !== serial || number < next || number >= end) continue;
        frames.push({ number, bytes: Buffer.from(bytes), head: Buffer.from(head), readings });
      }
    }
    return frames;
  }

  /** Leaves the database complete. If it cannot be written, the file stays for the next start. */
  close(): void {
    try {
      this.apply([]);
      this.connection.transaction(() => this.connection.run([saveFact(REDO_FACT, undefined)]));
      rmSync(redoPathOf(this.path), { force: true });
    } catch {
      // Nothing is lost: the records are on disk.
    }
    if (this.file !== undefined) closeSync(this.file);
    this.file = undefined;
  }
}
