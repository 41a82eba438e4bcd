// Free pages in a SQLite file, which the store can use and nothing else on the disk can take. They are made by writing
// padding and then deleting it. No world's append log is called "reserve".

import { type Sql, type Write, write } from "./driver.ts";

export async function readSpareBytes(sql: Sql): Promise<number> {
  const query = "select freelist_count * page_size as bytes from pragma_freelist_count, pragma_page_size";
  return (await sql.query<{ bytes: number }>(query))[0].bytes;
}

export function addPadding(position: number, bytes: number): Write {
  return write("insert or replace into append_logs values ('reserve', ?, zeroblob(?), 0)", position, bytes);
}

/** In a commit of its own: pages that are taken and freed in one are never written, and so hold no room on the disk. */
export function dropPadding(): Write {
  return write("delete from append_logs where name = 'reserve'");
}
