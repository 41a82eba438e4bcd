/** A roll-out's terms, unless it is given others. Ten minutes cover the timers that a new pack starts at once. */
export const CANARY_PERCENT = 5;
export const TRIAL_MS = 600_000;
export const SILENCE_MS = 300_000;
/** Of a thousand devices, a few lose their power or link in any ten minutes. */
export const TOLERANCE_PERCENT = 2;

/** A receiver's deadline is twice the trial and the silence together, and must fit a wrapping 32-bit counter. */
export const WAIT_MS_MAX = 5 * 86_400_000;

/** Silence is counted in unanswered polls, not in time, so that a hub's own downtime is no target's fault. */
export const POLLS_IN_SILENCE = 5;
/** Firmware that takes no updates never answers, so the delay between its polls grows, up to this. */
export const POLL_MS_MAX = 3_600_000;

/** How often a hub looks for what is due, and at most how many targets it polls each time. That paces the downloads. */
export const TICK_MS = 500;
export const IDLE_TICK_MS = 2000;
export const POLLS_PER_TICK = 250;

/** No more targets are asked to begin while this many are loading, so that their chunks do not hold up the trials. */
export const DOWNLOADS_MAX = 500;

/** Reports that wait for the store. More are dropped, and asked for again. */
export const REPORTS_MAX = 20_000;

/** The targets whose trouble a status describes. */
export const TROUBLES_MAX = 100;
