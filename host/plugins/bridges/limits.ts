/** Outbox items in one delivery. Each may hold a frame's readings, so these can come to some megabytes. */
export const DELIVERY_ITEMS = 32;

/** The backlog may take this share of the disk's free room, so it shrinks as the logs grow. */
export const BACKLOG_SHARE = 0.5;

/** For PostgreSQL, whose disk cannot be seen: about a hundred million readings. */
export const BACKLOG_BYTES_DEFAULT = 4 * 2 ** 30;

/** Logs, and entities of one log, whose last times are remembered between deliveries, at some 200 bytes each. */
export const SERIES_MAX = 50_000;

/** InfluxDB's own advice for the lines in a request. Encoding as many keeps ingest waiting a few milliseconds. */
export const LINES_PER_REQUEST = 5000;

/** Readings in a SenML pack, which keeps it within the message size of most brokers. */
export const READINGS_PER_PACK = 500;

/** How long a sink may take to answer: enough for a full request over a slow uplink. */
export const SINK_MS_MAX = 30_000;

/** What is read of a sink's answer, for its reason. */
export const RESPONSE_BYTES_MAX = 400;

/** A body shorter than this fits one packet anyway. */
export const GZIP_BYTES_MIN = 1024;

/** Requests spent on bisecting a batch that a sink refuses: enough for four bad lines among 5,000. */
export const BISECT_REQUESTS_MAX = 100;

/** The file of what a sink has refused stops growing here. The readings are still in the log. */
export const REFUSED_BYTES_MAX = 64 * 1024 * 1024;

/** How often Home Assistant's bridge looks for new and retired entities, which is also how soon a sensor appears. */
export const DISCOVERY_MS = 1000;

/** Entities shown to Home Assistant, unless `limit` says otherwise. Each becomes several sensors, and many slow it. */
export const DISCOVERED_DEFAULT = 1000;

/** Entities announced at a time, which keeps ingest waiting a few milliseconds. */
export const DISCOVERY_BATCH = 50;

/** Sparkplug messages made at a time, for the same reason, and metrics in one, for brokers' limits of size. */
export const SPARKPLUG_BATCH = 500;
export const METRICS_PER_MESSAGE = 1000;

/** Sent values of a metric that are remembered until the outbox delivers their readings. Past this, some go twice. */
export const SENT_SAMPLES_MAX = 64;

/** A broker gives up on a silent edge node, and publishes its death, after one and a half of these. */
export const KEEP_ALIVE_SECONDS = 30;

/** A Sparkplug node's wait before it reconnects doubles from the first to the second, until it has had a birth. */
export const RECONNECT_MS_FIRST = 1000;
export const RECONNECT_MS_MAX = 30_000;

/** How long a stopping server waits for its last messages: Sparkplug's NDEATH, or outputs' defaults. */
export const SHUTDOWN_MS_MAX = 5000;

/** The Modbus specification's limits for one read. */
export const REGISTERS_PER_READ = 125;
export const BITS_PER_READ = 2000;

/** A connection that has left this many requests in a row unanswered may be dead at its far end, and is made again. */
export const UNANSWERED_MAX = 3;

/** A device that does not answer is tried ever less often, up to this, so that it leaves a shared line to the others. */
export const UNREACHABLE_MS_MAX = 10_000;

/** A shorter token could be guessed. */
export const TOKEN_CHARACTERS_MIN = 16;

/** The default rate limit for one token, and its burst: the allowance of this long may be used at once. */
export const POSTS_PER_SECOND = 200;
export const POST_BURST_SECONDS = 10;

/** Each may hold a payload in memory, and the process has only so many descriptors. */
export const POST_CONNECTIONS_MAX = 512;

/** How long a post may take to arrive, and then to be committed. */
export const POST_MS_MAX = 10_000;

/** Refusal reasons listed in one response. */
export const REASONS_MAX = 8;
