// What a site is told to do with one of its own worlds. It is plain data, and has been checked against its pack.

import type { Schema } from "../axion/schema.ts";
import type { Bundle } from "../pack/bundle.ts";
import type { Source } from "../readings/payloads/mapper.ts";
import type { SettingValues } from "../world/settings.ts";

/** A source under this is fed from inside the server. It is not subscribed to, so no client of the broker can feed it. */
export const INNER_PREFIX = "$orix/";

/** How an output reaches a device that has a command topic of its own. */
export interface OutputCommand {
  /** `{id}` stands for the entity's name. */
  topic: string;
  /** Sends a JSON object with the value under this key, in place of the bare value. */
  key?: string;
  /** What to send for each value, such as `{ true: "ON" }`. */
  values?: Record<string, string | number | boolean>;
}

export interface ListedEntity {
  name: string;
  /** Its index in `schema.entities`. */
  type: number;
  set: SettingValues;
  /** By output field. */
  outputs: Record<string, OutputCommand>;
  isRetired: boolean;
}

export interface WorldPlan {
  name: string;
  bundle: Bundle;
  set: SettingValues;
  /** Takes the place of `set`, here and in `entities`. Gives each entity's settings as words; "" stands for the others. */
  desired?(schema: Schema): Map<string, bigint[]>;
  /** A listed entity's sources have its name. */
  sources: Source[];
  entities: ListedEntity[];
  outputs: Record<string, OutputCommand>;
  /** Its `limit`. Without one, a flood of new ids is held back: see gateway/limits.ts. */
  entitiesMax?: number;
  /** Messages a second for one entity, past which they are refused. */
  rate?: number;
  /** The reporting tiers, and the readings in a frame. */
  quietMs: number;
  nearMs: number;
  batch: number;
  /** For calendar rules. */
  zone?: string;
  /** What a change of pack may lose. */
  forget: string[];
}
