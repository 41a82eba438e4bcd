/** The entities that a world makes for new ids, unless its `limit` says otherwise. Each takes about 2 kB in a small pack. */
export const ENTITIES_DEFAULT = 250_000;

/**
 * A world with no `limit` takes this many ids on their first message, which is some 20 MB. A device that makes up an id
 * for each message would otherwise fill the memory, and raise an alarm for each when it falls silent.
 */
export const UNCONFIRMED_ENTITIES_MAX = 10_000;

/** Past that, an id must come again after at least this long. A radio's repeats come sooner. */
export const CONFIRM_MS = 10_000;

/** Ids that wait for their second message, at 12 bytes each. */
export const CANDIDATES_MAX = 2 ** 19;

/** A topic raises an alarm once so many of its messages have been refused, over at least this long. */
export const REFUSALS_FOR_ALARM = 3;
export const REFUSALS_MS_FOR_ALARM = 5 * 60_000;

/** That alarm clears after this many messages in a row that were not refused, or this long with no refusal. */
export const TAKEN_TO_CLEAR = 5;
export const REFUSALS_MS_TO_CLEAR = 3_600_000;

/** Topics whose refusals are counted apart, and for how long; and those that get an alarm each. The rest share one. */
export const REFUSED_TOPICS_MAX = 1000;
export const REFUSED_TOPIC_MS = 86_400_000;
export const REFUSAL_ALARMS_MAX = 10;

/** A world whose pack traps again is recovered after a wait that doubles from the first to the second. */
export const RECOVER_MS_FIRST = 1000;
export const RECOVER_MS_MAX = 300_000;

/** Its alarm clears when it has run this long without a trap. */
export const TRAP_FREE_MS = 3_600_000;
