// A named list of checksummed blobs that is appended to in each commit and now and then replaced whole: for what
// changes with every reading, where a row for each would cost more than the reading itself.

import { crc32 } from "node:zlib";
import { type Sql, type Write, write } from "./driver.ts";
import { APPEND_LOG_BYTES_MIN, APPEND_LOG_GROWTH_MAX } from "./limits.ts";

export const APPEND_BLOB = "insert into append_logs values (?, ?, ?, ?)";
export const CLEAR_BLOBS = "delete from append_logs where name = ?";

export class AppendLog {
  private readonly name: string;
  private next = 0;
  private bytes = 0;
  private firstBytes = 0;

  constructor(name: string) {
    this.name = name;
  }

  /** The blobs up to the first that is damaged. After damage, `replace` must come before any `append`. */
  async read(sql: Sql): Promise<{ blobs: Uint8Array[]; isWhole: boolean }> {
    const rows = await sql.query<{ position: number; bytes: Uint8Array; checksum: number }>(
      "select position, bytes, checksum from append_logs where name = ? order by position",
      this.name,
    );
    const damaged = rows.findIndex((row, i) => row.position !== i || crc32(row.bytes) !== row.checksum);
    const blobs = rows.slice(0, damaged < 0 ? undefined : damaged).map(({ bytes }) => bytes);
    for (const blob of blobs) this.count(blob);
    return { blobs, isWhole: damaged < 0 };
  }

  private count(blob: Uint8Array): number {
    if (this.next === 0) this.firstBytes = blob.length;
    this.bytes += blob.length;
    return this.next++;
  }

  append(blob: Uint8Array): Write[] {
    if (blob.length === 0) return [];
    return [write(APPEND_BLOB, this.name, this.count(blob), blob, crc32(blob))];
  }

  replace(blob: Uint8Array): Write[] {
    this.next = this.bytes = 0;
    return [write(CLEAR_BLOBS, this.name), ...this.append(blob)];
  }

  get isLong(): boolean {
    return this.bytes > Math.max(APPEND_LOG_BYTES_MIN, APPEND_LOG_GROWTH_MAX * this.firstBytes);
  }
}
