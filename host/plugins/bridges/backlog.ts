// How many bytes the outbox may hold for a bridge whose peer is unreachable.

import { statfsSync } from "node:fs";
import { BACKLOG_BYTES_DEFAULT, BACKLOG_SHARE } from "./limits.ts";

export function backlogBytes({ backlog, store, data }: { backlog?: number; store?: unknown; data: string }): number {
  if (backlog || store) return backlog ?? BACKLOG_BYTES_DEFAULT;
  const { bavail, bsize } = statfsSync(data);
  return Math.floor(bavail * bsize * BACKLOG_SHARE);
}
