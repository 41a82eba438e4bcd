/** How soon a consumer's progress is saved. After a crash within this, an item is delivered again under its id. */
export const PROGRESS_SAVE_MS = 100;

/** Items that are read or thinned at a time. Some hold a frame's readings, and ingest waits meanwhile. */
export const SCAN_ITEMS = 256;

/** Items that one consumer holds in memory. Of any more it holds the positions, and reads them again in their turn. */
export const CACHED_ITEMS_MAX = 1024;

/** While no more items wait than this, they go in the order of their commits. Past it, rules and logs take turns. */
export const IN_ORDER_ITEMS_MAX = 16;

/** With several hubs, so many items stay in the outbox after their delivery, for the live updates of every hub. */
export const KEPT_ITEMS = 10_000;

/** How often a backlog is measured. At full load it grows by some megabytes meanwhile. */
export const BACKLOG_CHECK_MS = 1000;

/** `delivery_failing` waits long enough for a receiver to restart, and is not cleared by a brief recovery. */
export const FAILURE_DELAYS = { onMs: 30_000, offMs: 5000 };

/** Refused items that are kept for one consumer, in all and of one entity's rule. Past these the oldest go. */
export const REFUSED_ITEMS_MAX = 10_000;
export const REFUSED_A_SUBJECT_MAX = 16;

/** A round of retries ends after this many refusals, so a consumer that refuses all is not flooded each minute. */
export const REFUSALS_A_ROUND = 16;

/** Items that are published at a time, which keeps ingest waiting a few milliseconds. */
export const PUBLISH_ITEMS = 256;
