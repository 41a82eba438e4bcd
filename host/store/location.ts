// Where a store is, and how it is to be opened.

import type { OnDamage } from "./driver.ts";
import type { Migration } from "./migrations/migration.ts";

export interface PostgresLocation {
  /** It has no password, so it may be shown. */
  url: string;
  password?: string;
  /** PEM texts. */
  tls?: { ca?: string; cert?: string; key?: string };
}

/** Plain data, so it can go to another thread or process. It may hold a password: never log it. */
export type StoreLocation = { path: string } | PostgresLocation;

export interface OpenOptions {
  /** A snapshot cannot be written, and does not see what a running server commits meanwhile. */
  isSnapshot?: boolean;
  /** For a server: an older store that cannot be migrated now is refused, where a command could still read it. */
  mustMigrate?: boolean;
  /** For a gateway, which must hold its folder's lock: on SQLite, its routine commits go to the redo log. */
  hasRedoLog?: boolean;
  /** Called whenever the store throws a StoreDamaged, even at its opening. */
  onDamage?: OnDamage;
  /** The formats that this orix knows. */
  migrations?: Migration[];
}
