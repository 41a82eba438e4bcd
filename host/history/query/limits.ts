/** How long a query's SQL may run, unless it is given a time. Bringing the tables up to date does not count. */
export const QUERY_MS_DEFAULT = 10_000;

/** Rows in an answer, unless it is given a number; and the bytes of all of them. `orix export` has no such limit. */
export const ROWS_DEFAULT = 10_000;
export const ANSWER_BYTES_MAX = 64 * 1024 * 1024;

/** What SQL may add to its process's memory. SQLite sorts on disk, so only huge single values come near it. */
export const QUERY_BYTES_MAX = 512 * 1024 * 1024;

/** How often a query's memory is looked at. */
export const MEMORY_CHECK_MS = 25;
