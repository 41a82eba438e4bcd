/** Messages waiting for the hub. Past this they are dropped, and their senders send them again. */
export const QUEUE_BYTES_MAX = 128 * 1024 * 1024;

/** Messages that share one commit, and so one sync to disk. */
export const COMMIT_MESSAGES_MAX = 2000;

/** Messages kept for a device because they came ahead of their turn. They cannot be authenticated until it comes. */
export const EARLY_MESSAGES_MAX = 32;
export const EARLY_BYTES_MAX = 256 * 1024;

/** A device that repeats for this long a message that fits none of its logs has a log that the hub has lost. */
export const STUCK_MS = 60_000;

/** Sensors' messages that are committed without waiting for more: a sync then costs each under a microsecond. */
export const GROUP_MAX = 2048;

/** Messages, and quarter kilobytes of them, that may wait for the disk before the site stops reading. */
export const UNCOMMITTED_MAX = 16_384;

/**
 * No broker's window is smaller than this many messages. One that has sent as many and then pauses may be stalled:
 * by its window, or by Nagle's algorithm, which holds its next message until something comes back.
 */
export const STALL_MESSAGES = 10;
export const STALL_MS = 6;
/** A sender that was only waiting for its acknowledgement goes on within this, even over Wi-Fi. */
export const RESUME_MS = 60;
/** This many messages within that time are 500 a second, at which any pause is likelier a stall than chance. */
export const BUSY_MESSAGES = 30;
/** One commit in this many waits to see whether a window is real. */
export const PROBE_GROUPS = 64;

/** More than can be committed and not yet known to the broker, and fewer than there are packet ids. */
export const RECEIPTS_MAX = 32_768;

/** A packet id up to this may come from a sensor that counts from 1 again in each connection. */
export const RESTARTED_IDS_MAX = 32;

/** Under a world's `rate`, a sensor may send this much of its allowance at once. */
export const BURST_MS = 60_000;

/** The system's clock may be this far from the world's before that is logged as a step. */
export const CLOCK_STEP_MS = 1000;

/** A longer absence is likelier a clock that was never set. */
export const DOWNTIME_MS_MAX = 366 * 86_400_000;

/**
 * How long timers wait for a broker's queue: enough for a few tries at connecting. After a start they go on waiting
 * while old readings come, up to the second, which is a million messages on a Raspberry Pi.
 */
export const BACKLOG_WAIT_MS = 30_000;
export const BACKLOG_WAIT_MS_MAX = 300_000;

/** How long silence alarms wait for a lost broker, whose own alarm is on meanwhile: a night's outage. */
export const MUTED_MS_MAX = 12 * 3_600_000;

/** For a day after a restart, an idle gateway saves that it is running at the first wake after this long. */
export const ALIVE_MARK_MS = 75_000;
export const ALIVE_MARKS_MS = 86_400_000;

/** The longest sleep, after which a step of the clock is noticed. */
export const WAKE_MS_MAX = 60_000;

/** The wait after a failed delivery doubles from the first to the second. The store is tried at the first. */
export const RETRY_MS_FIRST = 1000;
export const RETRY_MS_MAX = 60_000;

/** A crash within this repeats a message that the hub drops as a repeat. */
export const ACKNOWLEDGED_SAVE_MS = 15_000;

/** A commit waits this much longer for a timer that may seal a frame, which would need another commit. */
export const SHARED_COMMIT_MS = 3;

/**
 * How long each fault of a link lasts before its alarm is raised, and how long it is over before that is cleared.
 * A broker restarts within the first. Alarms still go out on site without the hub, and uplinks are often poor.
 */
export const LINK_ALARM_DELAYS = {
  broker_lost: { onMs: 30_000, offMs: 5000 },
  filter_refused: { onMs: 5000, offMs: 5000 },
  name_in_use: { onMs: 5000, offMs: 30_000 },
  possible_loss: { onMs: 0, offMs: 900_000 },
  upstream_lost: { onMs: 120_000, offMs: 5000 },
};

/** Mosquitto, HiveMQ and EMQX queue 1,000 messages for a client by default, besides some that are in flight. */
export const FULL_QUEUE = { least: 1000, most: 1050 };

/** Frames read at a time for the upstream hub. */
export const FORWARD_FRAMES = 32;

/** Outbox items published at a time, and entities' states in a sweep: each keeps ingest waiting a few milliseconds. */
export const PUBLISH_ITEMS = 256;
export const STATES_A_SWEEP = 200;

/** A sender is overdue after this many of its periods. A device has no heartbeat, and its sensor may be slow. */
export const OVERDUE_PERIODS = 3;
export const OVERDUE_MS_DEVICE = 3_600_000;
export const OVERDUE_MS_UNTIERED = 86_400_000;

/** Under retention, how often it is applied, and the longest that a world's segment stays open. */
export const RETENTION_CHECK_MS = 3_600_000;
export const SEGMENT_MS_MAX = 86_400_000;

/** How often heads go into the tree. Each time costs a gateway about a kilobyte of its uplink, and only if one changed. */
export const CHECKPOINT_MS = 3_600_000;

/** How long the hub's cosignature is waited for. */
export const WITNESS_WAIT_MS = 5000;

/** Failed tries of one commit after which outputs take their defaults: long enough that a hiccup moves no relay. */
export const FAIL_SAFE_TRIES = 15;

/** How often a hub looks for shards to take or give up. It is also its sign of life to the database. */
export const BALANCE_MS = 500;

/** The longest that a hub checks messages before it commits, and lets its timers run. */
export const GROUP_MS_MAX = 1000;

/** Senders whose messages may wait for PostgreSQL at one time. */
export const LANES = 128;

/** A sender's name is a key in the store, and PostgreSQL's keys hold some 2,700 bytes in all. */
export const SENDER_BYTES_MAX = 512;

/** A gateway signs once a period, and may miss one. */
export const UNWITNESSED_PERIODS = 3;

/** How often the disk is looked at. */
export const ROOM_CHECK_MS = 60_000;

/** The alarm `disk` is raised below this share of the disk, or these bytes if fewer, and cleared a quarter above. */
export const SHORT_SHARE = 0.1;
export const SHORT_BYTES_MAX = 2 ** 30;
export const SHORT_CLEARS_AT = 1.25;

/** Room that a gateway holds inside its store: some days of a few hundred sensors that report each minute. */
export const RESERVE_BYTES = 16 * 2 ** 20;

/** Messages a second for one entity while the site lives on its reserve, which one flood would spend in hours. */
export const RESERVE_RATE = 1;

/** Corrections after a restore. A webhook takes them one at a time, and new alarms wait behind them. */
export const RESTATED_MAX = 10_000;

/** A chunk fits any broker's usual limit, and losing one costs little. */
export const CHUNK_BYTES = 16_384;
