// Opens a store. Each database's library is loaded only for a store of its own.

import type { OpenOptions, StoreLocation } from "./location.ts";
import type { Store } from "./store.ts";

export type { PostgresLocation, StoreLocation } from "./location.ts";

export async function openStore(location: StoreLocation, options: OpenOptions = {}): Promise<Store> {
  if ("path" in location) return (await import("./sqlite.ts")).openSqlite(location.path, options);
  return (await import("./postgres/driver.ts")).openPostgres(location, options);
}

export async function withStore<Result>(
  location: StoreLocation,
  job: (store: Store) => Promise<Result>,
): Promise<Result> {
  const store = await openStore(location);
  return job(store).finally(store.close);
}
