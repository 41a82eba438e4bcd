import type { Sql } from "./driver.ts";

/** Of every pack that was ever installed. */
export async function readBundleDigests(sql: Sql): Promise<Uint8Array[]> {
  const rows = await sql.query<{ digest: Uint8Array }>("select digest from bundles order by digest");
  return rows.map(({ digest }) => digest);
}
