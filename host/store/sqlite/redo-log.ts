// The redo log: a ring of blocks in a file beside the database. A SQLite commit rewrites a page of each table and index
// that it touches, some 25 KB for one reading. So a gateway writes a routine commit as one record here instead, and a
// few hundred records are applied to the database in one transaction.
//
// - A record is a CRC-32, a length, a sequence number and the commit's statements as CBOR. It starts a block, so a
//   torn write cannot harm an earlier record. The next record's number is greater by its count of blocks.
// - The fact `redo` is the number of the first record that is not applied. It changes in the transaction that applies
//   records, so any process may apply them, and each does before it reads the tables that they write.
// - Without that fact, the database is complete and the file means nothing.

import { closeSync, openSync, readFileSync, readSync } from "node:fs";
import { crc32 } from "node:zlib";
import { decodeCbor, encodeCbor } from "../../pack/cbor.ts";
import type { Write } from "../driver.ts";
import { saveFact } from "../facts.ts";
import { REDO_BLOCK_BYTES, REDO_BLOCKS } from "../limits.ts";
import { type Connection, codeOf, Database } from "./connection.ts";

export const REDO_FACT = "redo";
const HEADER_BYTES = 16;

export interface RedoRecord {
  sequence: number;
  /** That of the record after it. */
  next: number;
  writes: Write[];
}

export function redoPathOf(path: string): string {
  return `${path}-redo`;
}

export function offsetOf(sequence: number): number {
  return (sequence % REDO_BLOCKS) * REDO_BLOCK_BYTES;
}

/** Whether a query could see the effect of a record. */
export function readsRedone(sql: string): boolean {
  return /\b(?:logs|frames|append_logs)\b/.test(sql);
}

/** Gives the number of blocks, or 0 if it does not fit `buffer`. A record at the ring's end runs on past it. */
export function encodeRecord(buffer: Buffer, sequence: number, writes: Write[]): number {
  const body = encodeCbor(writes);
  const end = HEADER_BYTES + body.length;
  if (end > buffer.length) return 0;
  const blocks = Math.ceil(end / REDO_BLOCK_BYTES);
  buffer.writeUInt32LE(body.length, 4);
  buffer.writeDoubleLE(sequence, 8);
  buffer.fill(0, end, blocks * REDO_BLOCK_BYTES).set(body, HEADER_BYTES);
  buffer.writeUInt32LE(crc32(buffer.subarray(4, end)), 0);
  return blocks;
}

function recordAt(file: Buffer, sequence: number): RedoRecord | undefined {
  const bytes = file.subarray(offsetOf(sequence));
  if (bytes.length < HEADER_BYTES || bytes.readDoubleLE(8) !== sequence) return undefined;
  const end = HEADER_BYTES + bytes.readUInt32LE(4);
  if (crc32(bytes.subarray(4, end)) !== bytes.readUInt32LE(0)) return undefined;
  const writes = decodeCbor(bytes.subarray(HEADER_BYTES, end)) as Write[];
  return { sequence, next: sequence + Math.ceil(end / REDO_BLOCK_BYTES), writes };
}

export function readUnapplied(connection: Connection): number | undefined {
  const [row] = connection.query<{ value: string }>("select value from facts where name = ?", [REDO_FACT]);
  return row && Number(row.value);
}

function unlessMissing<Result>(read: () => Result): Result | undefined {
  try {
    return read();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return undefined;
    throw error;
  }
}

export function readRedoFile(path: string): Buffer | undefined {
  return unlessMissing(() => readFileSync(redoPathOf(path)));
}

/** The records of `file`, the redo log's bytes, that the database lacks. */
export function waitingRecords(connection: Connection, file: Buffer | undefined): RedoRecord[] {
  const first = readUnapplied(connection);
  if (!file || first === undefined) return [];
  const records: RedoRecord[] = [];
  for (let record = recordAt(file, first); record; record = recordAt(file, record.next)) records.push(record);
  return records;
}

/** Within a transaction. A record has been acknowledged, so a database that refuses it is damaged. */
export function runRecord(connection: Connection, { writes }: RedoRecord): void {
  try {
    connection.run(writes);
  } catch (error) {
    if (!codeOf(error).startsWith("SQLITE_CONSTRAINT")) throw error;
    throw new Database.SqliteError(`it conflicts with its redo log (${(error as Error).message})`, "SQLITE_CORRUPT");
  }
}

/** Applies those that no other process has. On a full disk, the write-ahead log may have room for only one at a time. */
export function applyRecords(connection: Connection, records: RedoRecord[]): void {
  try {
    connection.transaction(() => {
      const unapplied = readUnapplied(connection);
      const first = records.findIndex(({ sequence }) => sequence === unapplied);
      if (first < 0) return;
      for (const record of records.slice(first)) runRecord(connection, record);
      connection.run([saveFact(REDO_FACT, records.at(-1)!.next)]);
    });
  } catch (error) {
    if (codeOf(error) !== "SQLITE_FULL" || records.length < 2) throw error;
    for (const record of records) applyRecords(connection, [record]);
  }
}

/** Applies the records that wait. If none does, it costs one small read. */
export function catchUp(connection: Connection, path: string): void {
  const sequence = readUnapplied(connection);
  const file = sequence === undefined ? undefined : unlessMissing(() => openSync(redoPathOf(path), "r"));
  if (file === undefined) return;
  const header = Buffer.alloc(HEADER_BYTES);
  try {
    readSync(file, header, 0, HEADER_BYTES, offsetOf(sequence!));
  } finally {
    closeSync(file);
  }
  if (header.readDoubleLE(8) === sequence) applyRecords(connection, waitingRecords(connection, readRedoFile(path)));
}

/** After `catchUp`, with no server running: whether the file is gone, or has records beyond a damaged one. */
export function hasLostRecords(connection: Connection, path: string): boolean {
  const sequence = readUnapplied(connection);
  if (sequence === undefined) return false;
  const file = readRedoFile(path);
  if (!file?.length) return true;
  return Array.from({ length: REDO_BLOCKS }).some((_, i) => recordAt(file, sequence + i));
}
