// All that a site is given.

import type { GroupKeys } from "../airlock/groups.ts";
import type { Bundle } from "../pack/bundle.ts";
import type { Store } from "../store/store.ts";
import type { Credentials } from "../sync/credentials.ts";
import type { Bus, Clock, Link } from "../sync/link.ts";
import type { OnNotice } from "./notice.ts";
import type { WorldPlan } from "./plan.ts";

export interface Upstream {
  link: Link;
  credentials: Credentials;
  heartbeatMs: number;
  /** What a hub that has nothing gets: all that is kept, or the latest snapshot and what follows. */
  join: "history" | "snapshot";
}

export interface Disk {
  bytes: number;
  freeBytes: number;
}

export interface SiteOptions {
  name: string;
  clock: Clock;
  store: Store;
  bus: Bus;
  /** Where devices' and gateways' frames come from. By default, the bus. */
  deviceLink?: Link;
  upstream?: Upstream;
  /** There is an upstream, even if it cannot be used now. */
  hasUpstream?: boolean;
  worlds: WorldPlan[];
  /** The packs of devices and gateways. */
  bundles: Bundle[];
  /** By enrolment. Call `Hub.forgetKeys` after a change. */
  keys: ReadonlyMap<string, Uint8Array>;
  /** For its worlds' `@encrypted` inputs. They may change while it runs. */
  groupKeys?: GroupKeys;
  /** The public keys whose releases its worlds take from the upstream hub. */
  signers?: readonly string[];
  /** Why no other server may run on its store, if none may. */
  aloneFor?: string;
  /** The longest that a reading which causes nothing waits for its commit. */
  lingerMs: number;
  /** How often state is published; 0 for never. */
  stateMs: number;
  overdueMs?: number;
  retentionMs?: number;
  backlogBytes?(): number;
  /** That of the store, if it is a file. */
  disk?(): Disk;
  /** For a new world's random streams. It also tells one log of a name from another. */
  seed(): bigint;
  onNotice: OnNotice;
}
