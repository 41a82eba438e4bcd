/** The longest sleep, after which a step of the clock is noticed. */
export const WAKE_MS_MAX = 60_000;

/** The wait after a failed delivery doubles from the first to the second. The store is tried at the first. */
export const RETRY_MS_FIRST = 1000;
export const RETRY_MS_MAX = 60_000;
