// All that a site is given.

import type { GroupKeys } from "../airlock/groups.ts";
import type { Bundle } from "../pack/bundle.ts";
import type { Store } from "../store/store.ts";
import type { Bus, Clock, Link } from "../sync/link.ts";
import type { Disk } from "./disk-guard.ts";
import type { Upstream } from "./forwarder.ts";
import type { Guest } from "./guest.ts";
import type { OnNotice } from "./notice.ts";
import type { Consumer } from "./outbox/outbox.ts";
import type { Watcher } from "./outbox/watch.ts";
import type { WorldPlan } from "./plan.ts";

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
  /** By enrolment. Call `keysChanged` after a change. */
  keys: ReadonlyMap<string, Uint8Array>;
  /** For its worlds' `@encrypted` inputs. They may change while it runs. */
  groupKeys?: GroupKeys;
  /** The public keys whose releases its worlds take from the upstream hub. */
  signers?: readonly string[];
  watchers?: Watcher[];
  consumers?: Consumer[];
  guests?: Guest[];
  /** Why no other server may run on its store, if none may. */
  aloneFor?: string;
  lingerMs: number;
  /** How often state is published; 0 for never. */
  stateMs: number;
  overdueMs?: number;
  retentionMs?: number;
  backlogBytes?(): number;
  /** That of the store, if it is a file. */
  disk?(): Disk;
  seed(): bigint;
  onNotice: OnNotice;
}
