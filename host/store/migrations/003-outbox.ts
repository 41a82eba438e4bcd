// Checksums for the outbox, its consumers' lanes and refused items, and the alarm records.

import type { Migration } from "./migration.ts";

export const extendOutbox: Migration = [
  "alter table feed rename to outbox",
  "alter table outbox add column checksum integer",
  "update counters set name = replace(name, 'feed', 'outbox') where name in ('feed', 'feed-bytes')",
  // Until now, trimming left no mark, so an item that is missing so far is no sign of damage.
  "insert into counters select 'outbox-trimmed', value from counters where name = 'outbox'",
  "alter table consumers add column lanes text not null default '[]'",
  `create table refused_items (consumer text not null, position integer not null, item text not null,
    checksum integer not null, primary key (consumer, position))`,
  `create table alarm_records (position integer primary key, log text not null, id text not null, type text not null,
    entity text not null, time_ms integer not null, body text not null, unique (log, id))`,
  // Until now, only its id told an alarm of the site's own from a pack's.
  `update alarms set item = '{"origin":"site",' || substr(item, 2)
    where entity = log and item like '{"type":"event","id":"%-' || rule || '-raised-%","log":%'`,
];
