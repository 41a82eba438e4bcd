// Gives three internal tables plain names. From this format on, a SQLite store may also have a redo log.

import type { Migration } from "./migration.ts";

export const renameTables: Migration = [
  "alter table tapes rename to append_logs",
  "alter table passes rename to credentials",
  "alter table chores rename to control_tasks",
];
