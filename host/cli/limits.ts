/** Shorter runs than this show no progress. */
export const PROGRESS_MS = 2000;

/** Time for a server to be given its vault's password, and to compile many packs on a small board. */
export const PREPARE_MS_MAX = 3_600_000;
