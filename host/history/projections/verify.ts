// Holds the query tables to the log. A world's rows are made again beside those that are there, under another name and
// in a transaction that is never committed, and the database compares the two through the views that users read.

import { OrixError } from "../../base/errors.ts";
import type { StoreLocation } from "../../store/open.ts";
import type { Store } from "../../store/store.ts";
import { storeListing } from "./logs.ts";
import { Filler, type Listed } from "./runner.ts";
import { everyTablesOf, openTables } from "./tables/location.ts";
import { columnsIn, quoted, type Tables, viewsIn, writing } from "./tables/tables.ts";

async function differs(tables: Tables, view: string, world: string, twin: string): Promise<boolean> {
  const columns = (await columnsIn(tables, view)).slice(1).map(([name]) => quoted(name));
  const side = (sign: number): string => `select ${columns}, ${sign} as " sign" from ${quoted(view)} where world = ?`;
  const sql = `select 1 from (${side(1)} union all ${side(-1)}) as sides group by ${columns} having sum(" sign") <> 0 limit 1`;
  return (await tables.run(sql, world, twin)).length > 0;
}

async function compare(tables: Tables, logs: Listed[], world: string): Promise<string | undefined> {
  // No sender's name starts with a space.
  const twin = ` ${world}`;
  const filler = new Filler(tables, { logs: async ([name]) => logs.map((log) => ({ ...log, world: name })) });
  for (const name of [world, twin]) for (let left = [name]; left.length; ) left = await filler.step(left);
  for (const view of await viewsIn(tables))
    if (await differs(tables, view, world, twin)) return `the query table ${view} does not match the log`;
  await tables.checkSearch?.();
  return undefined;
}

async function faultIn(location: StoreLocation, store: Store, world: string): Promise<string | undefined> {
  const tables = await openTables(location);
  try {
    if ((await tables.run("select 1 from logs where world = ?", world)).length === 0) return undefined;
    const check = async (): Promise<string | undefined> =>
      compare(tables, await storeListing(store).logs([world]), world);
    return await writing(tables, [world], check, "rollback");
  } finally {
    await tables.close();
  }
}

/** Says what is wrong with the world's rows, if anything is. `data` is the server's folder. */
export async function checkTables(
  data: string,
  location: StoreLocation,
  store: Store,
  world: string,
): Promise<string | undefined> {
  for (const tables of everyTablesOf(data, location)) {
    const fault = await faultIn(tables, store, world).catch((error) => {
      if (error instanceof OrixError || !error.code) throw error;
      return `the query tables are damaged (${error.message})`;
    });
    if (fault) return `${fault}. "orix query --rebuild" makes them again`;
  }
  return undefined;
}
