// Limits that several folders share. Each folder has its own limits.ts.

/** The longest that a site sleeps, and so the longest before it notices a step of the clock. */
export const WAKE_MS_MAX = 60_000;

/** The wait after a failed delivery doubles from the first to the second. A failed commit always waits the first. */
export const RETRY_MS_FIRST = 1000;
export const RETRY_MS_MAX = 60_000;
