/** Under retention, how often it is applied, and the longest that a world's segment stays open. */
export const RETENTION_CHECK_MS = 3_600_000;
export const SEGMENT_MS_MAX = 86_400_000;

/** How often the disk is looked at. */
export const ROOM_CHECK_MS = 60_000;

/** The alarm `disk` is raised below this share of the disk, or these bytes if fewer, and cleared a quarter above. */
export const SHORT_SHARE = 0.1;
export const SHORT_BYTES_MAX = 2 ** 30;
export const SHORT_CLEARS_AT = 1.25;

/** Room that a gateway holds inside its store: some days of a few hundred sensors that report each minute. */
export const RESERVE_BYTES = 16 * 2 ** 20;
