// The tables of orix 0.1.0.

import type { Migration } from "./migration.ts";

const TABLES: Record<string, string> = {
  bundles: "digest blob primary key, bytes blob not null",
  logs: `id serial primary key, device text not null, number integer not null, predecessor integer not null,
    forked_at integer, is_restored integer not null, first integer not null, frames integer not null,
    settled integer not null, acknowledged integer not null default 0, unique (device, number)`,
  frames: `log integer not null references logs, number integer not null, bytes blob not null, head blob not null,
    readings integer not null, primary key (log, number)`,
  bases: `log integer not null references logs, number integer not null, pack blob not null,
    world_ms integer not null, state blob not null, primary key (log, number)`,
  surveys: `log integer not null references logs, first integer not null, part text not null, next integer not null,
    bytes blob not null, primary key (log, first, part)`,
  tapes: `name text not null, position integer not null, bytes blob not null, checksum integer not null,
    primary key (name, position)`,
  feed: "position integer primary key, bytes_before integer not null, item text not null",
  counters: "name text primary key, value integer not null",
  consumers: "name text primary key, position integer not null",
  alarms: `log text not null, entity text not null, rule text not null, item text not null,
    primary key (log, entity, rule)`,
  leaves: "position integer primary key, bytes blob not null, hashes blob not null",
  signed: `device text not null, number integer not null, frames integer not null, head blob not null,
    position integer not null, primary key (device, number)`,
  tokens: "name text primary key, rights text not null",
  passes: `hash text primary key, kind text not null, name text not null references tokens on delete cascade,
    expires_ms integer`,
  keys: "name text primary key, rank integer not null, sealed blob not null",
  rollouts: `id integer primary key, phase text not null, is_halted integer not null, reach integer not null,
    reason text not null, terms text not null`,
  targets: `name text not null, rollout integer not null, place integer not null, stage text not null,
    reason text not null, holds integer not null, since_ms integer not null, awaited integer not null,
    misses integer not null, due_ms integer, primary key (name, rollout), unique (rollout, place)`,
  controls: `log text not null, kind text not null, entity text not null, id text not null, sender text not null,
    time_ms integer not null, body text not null, primary key (log, kind, entity, id), unique (log, id),
    unique (sender, kind, log, id)`,
  chores: `way text not null, party text not null, log text not null, id text not null, body text not null,
    primary key (way, party, log, id), unique (log, id, way)`,
  tags: `tag text not null, log text not null, entity text not null, primary key (tag, log, entity),
    unique (log, entity, tag)`,
  facts: "name text primary key, value text not null",
};

export const createTables: Migration = Object.entries(TABLES).map(
  ([name, columns]) => `create table ${name} (${columns})`,
);
