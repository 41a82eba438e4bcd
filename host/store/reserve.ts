// Free pages in a SQLite file, which the store can use and nothing else on the disk can take.

import { type Sql, type Write, write } from "./driver.ts";

/** No world's append log has this name. */
const APPEND_LOG = "reserve";

export async function readSpareBytes(sql: Sql): Promise<number> {
  const query = "select freelist_count * page_size as bytes from pragma_freelist_count, pragma_page_size";
  return (await sql.query<{ bytes: number }>(query))[0].bytes;
}

export function addBallast(position: number, bytes: number): Write {
  return write("insert or replace into tapes values (?, ?, zeroblob(?), 0)", APPEND_LOG, position, bytes);
}

/** In a commit of its own: pages that are taken and freed in one are never written, and so hold no room on the disk. */
export function dropBallast(): Write {
  return write("delete from tapes where name = ?", APPEND_LOG);
}
