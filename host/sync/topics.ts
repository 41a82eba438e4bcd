// orix/1/<shard>/<device>/up carries frames, and .../down the answers; .../witness a checkpoint, and .../cosign its answer;
// .../ask a sender's control messages, and .../tell its hub's.

import { sha256 } from "../base/node-crypto.ts";

export type Direction = "up" | "down" | "witness" | "cosign" | "controlUp" | "controlDown";

const LEVELS: Partial<Record<Direction, string>> = { controlUp: "ask", controlDown: "tell" };

export const SYNC_PREFIX = "orix/1/";
export const ALL_UP = `${SYNC_PREFIX}+/+/up`;
export const ALL_WITNESS = `${SYNC_PREFIX}+/+/witness`;
export const ALL_CONTROL_UP = `${SYNC_PREFIX}+/+/ask`;

/** Starts the MQTT client id of each of a server's own connections. */
export const CLIENT_ID_PREFIX = "orix-";

export const SHARDS = 256;

export function shardOf(sender: string): number {
  return sha256(sender)[0];
}

const shardLevel = (shard: number): string => shard.toString(16).padStart(2, "0");

/** The shard that a topic says it is in. */
export function shardOfTopic(topic: string): number {
  return Number.parseInt(topic.slice(SYNC_PREFIX.length, SYNC_PREFIX.length + 2), 16);
}

/** The part of a filter for all shards that is in one. */
export function inShard(filter: string, shard: number): string {
  return filter.replace("+", shardLevel(shard));
}

/** The name is percent-encoded, so that `/`, `+` and `#` in it stay text. */
export function topicOf(device: string, direction: Direction): string {
  return `${SYNC_PREFIX}${shardLevel(shardOf(device))}/${encodeURIComponent(device)}/${LEVELS[direction] ?? direction}`;
}

/** The device whose topic this is, if it is one. */
export function deviceOf(topic: string, direction: Direction): string | undefined {
  try {
    const device = decodeURIComponent(topic.split("/")[3] ?? "");
    return topicOf(device, direction) === topic ? device : undefined;
  } catch {
    return undefined;
  }
}

export function hasWildcard(filter: string): boolean {
  return /[+#]/.test(filter);
}

/** Whether an MQTT filter matches a topic. */
export function matches(filter: string, topic: string): boolean {
  const [wanted, levels] = [filter.split("/"), topic.split("/")];
  const open = wanted.at(-1) === "#" ? wanted.pop() : undefined;
  const fits = open ? levels.length >= wanted.length : levels.length === wanted.length;
  return fits && wanted.every((level, i) => level === "+" || level === levels[i]);
}

/** A name as one level of a topic. What MQTT would take for syntax, or refuse, is percent-encoded. */
export function levelOf(name: string): string {
  return name.replace(/[%/+#\p{Cc}\p{Noncharacter_Code_Point}]/gu, encodeURIComponent);
}
