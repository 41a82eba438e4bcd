// Removes whole segments that are older than the retention, so that what remains starts at a base record and verifies.
// Age is counted in each log's own world time, which a wrong clock cannot move.

import { dropBefore, readAcknowledged, readBases } from "../store/forwarding.ts";
import type { LogRecord, Store } from "../store/store.ts";
import { emptyCommit } from "./committer.ts";
import type { Gateway } from "./gateway/gateway.ts";
import { RETENTION_CHECK_MS, SEGMENT_MS_MAX } from "./limits.ts";
import type { SiteOptions } from "./options.ts";
import type { Peers } from "./peers.ts";

interface RetentionParts {
  store: Store;
  gateway: Gateway;
  retentionMs: number;
  /** If so, only what it has acknowledged is removed. */
  hasUpstream: boolean;
}

async function prune(record: LogRecord, { store, gateway, retentionMs, hasUpstream }: RetentionParts): Promise<void> {
  const bases = await readBases(store, record);
  const newest = bases.at(-1)!;
  const world = gateway.liveWorld(record.device)?.world;
  // A slow world would otherwise stay in one segment for months.
  if (
    world &&
    record.frames > newest.number + 1 &&
    world.nowMs - newest.worldMs >= Math.min(retentionMs, SEGMENT_MS_MAX)
  ) {
    world.reopen();
    await gateway.flush();
  }
  const acknowledged = hasUpstream ? await readAcknowledged(store, record) : record.frames;
  // Two base records stay, so that a damaged snapshot can be rebuilt from the one before.
  for (const { number, worldMs } of bases.slice(1, -1)) {
    if (number > acknowledged || worldMs > (world?.nowMs ?? newest.worldMs) - retentionMs) return;
    gateway.keep({ ...emptyCommit(), writes: dropBefore(record, number) });
    await gateway.flush();
  }
}

async function pruneOwned(parts: RetentionParts, peers: Peers): Promise<void> {
  for (const record of await parts.store.logs()) if (peers.owns(record.device)) await prune(record, parts);
}

/** Prunes at intervals, if there is a retention. Gives a function that stops that. */
export function startRetention(options: SiteOptions, gateway: Gateway, peers: Peers): () => void {
  const { store, clock, retentionMs = 0, upstream, hasUpstream = Boolean(upstream), onNotice } = options;
  let cancel: (() => void) | undefined;
  function schedule(): void {
    cancel = clock.after(Math.min(retentionMs / 4, RETENTION_CHECK_MS), async () => {
      await pruneOwned({ store, gateway, retentionMs, hasUpstream }, peers).catch((error) =>
        onNotice({ kind: "failure", cause: "store", subject: "retention", reason: `${error}` }),
      );
      if (cancel) schedule();
    });
  }
  if (retentionMs) schedule();
  return () => {
    cancel?.();
    cancel = undefined;
  };
}
