// A transactional outbox for entries: gathers the writes that store new entries, with a task in the queue of each peer
// that has yet to get them, for one commit.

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
import { survivingEdits } from "./edits.ts";
import { depthOf, type Edit, type Entry } from "./entries.ts";
import { COMMAND_KEPT_MS, SIGNALS_MAX } from "./limits.ts";

export const SIGNAL = "control";
export const UPSTREAM_QUEUE: TaskQueue = { direction: "up", peer: "" };

/** Its text in a signal, which other processes read. */
export const queueKey = ({ direction, peer }: TaskQueue): string => JSON.stringify({ way: direction, party: peer });

export function queueOfKey(key: string): TaskQueue {
  const { way, party } = JSON.parse(key);
  return { direction: way, peer: party };
}

/** The queue that takes an entry towards the world or device that writes `log`. */
export function downstreamQueue(log: string): TaskQueue {
  return depthOf(log) === 1 ? { direction: "apply", peer: log } : { direction: "down", peer: enrolmentOf(log) };
}

export class EntryBatch {
  private readonly sql: Sql;
  private readonly hasUpstream: boolean;
  private readonly gathered: Write[] = [];
  private readonly queues = new Set<string>();

  constructor({ store, hasUpstream }: { store: Sql; hasUpstream: boolean }) {
    this.sql = store;
    this.hasUpstream = hasUpstream;
  }

  addTask(queue: TaskQueue, log: string, id: string): void {
    this.gathered.push(addTask(queue, log, id));
    this.queues.add(queueKey(queue));
  }

  /** For an entry that is known to be new. It is not queued for the side that it came `from`. */
  addNew(log: string, entry: Entry, from?: "above" | "below"): void {
    this.gathered.push(addEntry(enrolmentOf(log), log, entry));
    if (from !== "above" && this.hasUpstream) this.addTask(UPSTREAM_QUEUE, log, entry.id);
    if (from !== "below" && entry.kind !== "outcome") this.addTask(downstreamQueue(log), log, entry.id);
  }

  /** Adds an edit, and removes the edits that it supersedes. `before` is all that its register holds. */
  addEdit(log: string, edit: Edit, before: Edit[], from?: "above" | "below"): void {
    const kept = new Set(survivingEdits([...before, edit]).map(({ id }) => id));
    for (const { id } of before.filter((each) => !kept.has(each.id))) {
      this.gathered.push(
        removeEntry(log, id),
        removeTask(UPSTREAM_QUEUE, log, id),
        removeTask(downstreamQueue(log), log, id),
      );
    }
    if (kept.has(edit.id)) this.addNew(log, edit, from);
  }

  /** False if the store has it already. */
  async add(log: string, entry: Entry, from?: "above" | "below"): Promise<boolean> {
    if (await readEntry(this.sql, log, entry.id)) return false;
    if (entry.kind === "command")
      this.gathered.push(removeOldCommands(log, entry.entity, entry.timeMs - COMMAND_KEPT_MS));
    if (entry.kind !== "edit") this.addNew(log, entry, from);
    else {
      const edits = await readEntries<Edit>(this.sql, log, "edit", entry.entity);
      const before = edits.filter(({ setting }) => setting === entry.setting);
      this.addEdit(log, entry, before, from);
    }
    return true;
  }

  get writes(): Write[] {
    const subjects = this.queues.size > SIGNALS_MAX ? [""] : [...this.queues];
    return [...this.gathered, ...subjects.map((subject) => signal(SIGNAL, subject))];
  }
}
