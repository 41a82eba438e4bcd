// What the API gives, beyond the answers of host/history. The Deck is written against these.

import type { Field, ValueType, Zone } from "../../axion/schema.ts";
import type { Value } from "../../world/values.ts";
import type { Grant } from "./tokens.ts";

export interface Me extends Grant {
  site: string;
}

/** A field and its value, with all that it takes to show them. */
export interface Shown {
  name: string;
  type: ValueType;
  role: Field["role"];
  unit?: string;
  value: Value;
  /** It is encrypted, and the token does not have its group. */
  isWithheld?: true;
  /** The nearest limits at which an alarm is raised. */
  low?: number;
  high?: number;
}

export interface Acknowledgement {
  who: string;
  text: string;
  timeMs: number;
}

export interface RaisedAlarm {
  id: string;
  world: string;
  entity: string;
  rule: string;
  message?: string;
  raisedMs: number;
  /** For one that no pack has raised: this site has, or one of its gateways. */
  origin?: "site" | "gateway";
  acknowledgement?: Acknowledgement;
}

export interface EntitySummary {
  world: string;
  entity: string;
  type: string;
  /** Of its latest reading. */
  readMs: number | null;
  /** It has had no reading for longer than its pack allows. */
  isStale: boolean;
  alarms: RaisedAlarm[];
  fields: Shown[];
}

export interface EntityDetail extends EntitySummary {
  pack: string;
  /** The site runs its world, so notes can go into its log. */
  isOwn: boolean;
}

export interface Fleet {
  counts: { worlds: number; entities: number; stale: number; alarms: number; unacknowledged: number };
  /** The first of those that match the search: unacknowledged first, then the newest. */
  alarms: RaisedAlarm[];
  matching: { entities: number; alarms: number };
  /** Those with alarms first, then the stale ones. */
  entities: EntitySummary[];
  /** The fields of the worlds themselves. */
  totals: { world: string; fields: Shown[] }[];
}

/** The entities of one pack that have positions. */
export interface Plan {
  pack: string;
  /** Points are then (latitude, longitude). */
  isGeographic: boolean;
  zones: Zone[];
  points: { world: string; entity: string; at: [number, number]; isAlarmed: boolean }[];
  leftOut: number;
}

export interface Beat {
  nowMs: number;
  changed: string[];
  /** Why the site is not taking readings. */
  problem?: string;
}
