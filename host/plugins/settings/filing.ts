// Files new entries, with a task for each place that they have yet to reach, in one commit.

import {
  addEntry,
  addTask,
  readEntries,
  readEntry,
  removeEntry,
  removeOldCommands,
  removeTask,
  type TaskQueue,
} from "../../store/controls.ts";
import type { Sql, Write } from "../../store/driver.ts";
import { signal } from "../../store/signals.ts";
import { enrolmentOf } from "../../sync/credentials.ts";
import { standing } from "./edits.ts";
import { depthOf, type Edit, type Entry } from "./entries.ts";
import { COMMAND_KEPT_MS, SIGNALS_MAX } from "./limits.ts";

export const SIGNAL = "control";
export const UP: TaskQueue = { way: "up", party: "" };

export function queueBelow(log: string): TaskQueue {
  return depthOf(log) === 1 ? { way: "apply", party: log } : { way: "down", party: enrolmentOf(log) };
}

export class Filing {
  private readonly sql: Sql;
  private readonly hasUpstream: boolean;
  private readonly gathered: Write[] = [];
  private readonly taskQueues = new Set<string>();

  constructor(sql: Sql, hasUpstream: boolean) {
    this.sql = sql;
    this.hasUpstream = hasUpstream;
  }

  owe(taskQueue: TaskQueue, log: string, id: string): void {
    this.gathered.push(addTask(taskQueue, log, id));
    this.taskQueues.add(JSON.stringify(taskQueue));
  }

  /** For an entry that is known to be new. It does not go back the way that it came. */
  put(log: string, entry: Entry, from?: "above" | "below"): void {
    this.gathered.push(addEntry(enrolmentOf(log), log, entry));
    if (from !== "above" && this.hasUpstream) this.owe(UP, log, entry.id);
    if (from !== "below" && entry.kind !== "outcome") this.owe(queueBelow(log), log, entry.id);
  }

  /** Files an edit in place of those of its register, `before`, that it supersedes. */
  putEdit(log: string, edit: Edit, before: Edit[], from?: "above" | "below"): void {
    const kept = new Set(standing([...before, edit]).map(({ id }) => id));
    for (const { id } of before.filter((each) => !kept.has(each.id))) {
      this.gathered.push(removeEntry(log, id), removeTask(UP, log, id), removeTask(queueBelow(log), log, id));
    }
    if (kept.has(edit.id)) this.put(log, edit, from);
  }

  /** False if it was here already. */
  async add(log: string, entry: Entry, from?: "above" | "below"): Promise<boolean> {
    if (await readEntry(this.sql, log, entry.id)) return false;
    if (entry.kind === "command")
      this.gathered.push(removeOldCommands(log, entry.entity, entry.timeMs - COMMAND_KEPT_MS));
    if (entry.kind !== "edit") this.put(log, entry, from);
    else {
      const edits = await readEntries<Edit>(this.sql, log, "edit", entry.entity);
      const before = edits.filter(({ setting }) => setting === entry.setting);
      this.putEdit(log, entry, before, from);
    }
    return true;
  }

  get writes(): Write[] {
    const subjects = this.taskQueues.size > SIGNALS_MAX ? [""] : [...this.taskQueues];
    return [...this.gathered, ...subjects.map((subject) => signal(SIGNAL, subject))];
  }
}
