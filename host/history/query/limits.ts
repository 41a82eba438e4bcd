/** How long a query's SQL may run, unless it is given a time. Bringing the tables up to date does not count. */
export const QUERY_MS_DEFAULT = 10_000;

/** Rows in an answer, unless it is given a number; and the bytes of all of them. `orix export` has no such limit. */
export const ROWS_DEFAULT = 10_000;
export const ANSWER_BYTES_MAX = 64 * 1024 * 1024;

/** What SQL may add to its process's memory. SQLite sorts on disk, so only huge single values come near it. */
export const QUERY_BYTES_MAX = 512 * 1024 * 1024;

/** How often a query's memory is looked at. */
export const MEMORY_CHECK_MS = 25;

/** One transaction takes up to this many worlds, each with a lock in PostgreSQL, and about this many values. */
export const WORLDS_A_BATCH = 256;
export const BATCH_CELLS = 256 * 1024;

/** Frames of one log that are read at a time. */
export const PAGE_FRAMES = 256;

/** Values in one statement for SQLite. More gain nothing, and each size of statement is prepared once. */
export const STATEMENT_CELLS = 512;

/** Pages are written all over the file, one or two for each entity. */
export const CACHE_KIB = 16 * 1024;

/** A message's rows fill a third of such a page, so most messages split none. */
export const PAGE_BYTES = 8192;

/** A page that changes often is then copied from the write-ahead log to the file only once in many times. */
export const CHECKPOINT_PAGES = 8192;

/** Another process may be verifying a long log. */
export const BUSY_MS = 600_000;

/** The replays that a follower keeps. Any other log is replayed from its last base record each time that it grows. */
export const CURSORS_MAX = 131_072;

/** PostgreSQL cuts a name at 63 bytes, and a table's has an ending. */
export const NAME_LENGTH_MAX = 44;

/** PostgreSQL's ordered index takes 2,700 bytes, and a word of a collection can be 40 of JSON. */
export const INDEXED_WORDS_MAX = 64;

/** How long a hub gathers the names of logs that have grown, before its follower takes them. */
export const FOLLOW_MS = 500;

/** How often the follower looks at every log, for what retention has removed or another hub has left undone. */
export const SWEEP_MS = 600_000;

/** The wait before a follower that has failed is started again. */
export const RESTART_MS = 10_000;
