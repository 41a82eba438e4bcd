// Carries entries between a gateway and its hub. Each end sends what it owes until the other says that it has it on
// disk. Now and then they compare a digest of their edits, in case one of them has lost what it once had.

import { hash } from "node:crypto";
import { Malformed } from "../../base/cbor-reader.ts";
import { readEdits, readTasks, removeTask, type TaskQueue } from "../../store/controls.ts";
import type { Store } from "../../store/store.ts";
import type { ControlChannel, ControlMessage } from "../../sync/control-channel.ts";
import type { Clock } from "../../sync/link.ts";
import { allEdits, registersOf } from "./edits.ts";
import { checkEntry, depthOf, type Edit, type Entry, isName, outcomeOf } from "./entries.ts";
import { Filing, UP } from "./filing.ts";
import { MESSAGE_ENTRIES_MAX, MESSAGE_TEXT_MAX } from "./limits.ts";

export const SUBJECT = "control";

/** Logs are named as the gateway knows them. */
interface Body {
  version: 1;
  nowMs: number;
  entries?: [log: string, entry: Entry][];
  have?: [log: string, id: string][];
  /** From a gateway that is listening; null while it still owes entries. */
  digest?: string | null;
  /** The hub's answer to a digest that is not its own. */
  differs?: true;
}

export interface ExchangeParts {
  store: Store;
  clock: Pick<Clock, "utcMs">;
  above: ControlChannel | undefined;
  below: ControlChannel;
  hasUpstream: boolean;
  wake(taskQueue: TaskQueue): void;
}

function prefixOf({ way, party }: TaskQueue): string {
  return way === "up" ? "" : `${party}/`;
}

function post(parts: ExchangeParts, { way, party }: TaskQueue, content: Partial<Body>): void {
  const body = Buffer.from(JSON.stringify({ version: 1, nowMs: parts.clock.utcMs(), ...content }));
  (way === "up" ? parts.above : parts.below)?.send({ subject: SUBJECT, party, body });
}

function readBody(bytes: Uint8Array): Required<Pick<Body, "entries" | "have">> & Body {
  try {
    const body = { entries: [], have: [], ...JSON.parse(Buffer.from(bytes).toString()) };
    const names = [...body.have.flat(), ...body.entries.map(([log]: string[]) => log)];
    if (body.version === 1 && names.every(isName) && body.have.every((pair: string[]) => pair.length === 2))
      return body;
  } catch {
    // It is refused below.
  }
  throw new Malformed("it is no control message about settings, or one of a later version of orix");
}

/** Sends the oldest of what is owed. False if nothing is. */
export async function sendOwed(parts: ExchangeParts, taskQueue: TaskQueue): Promise<boolean> {
  const tasks = await readTasks<Entry>(parts.store, taskQueue, MESSAGE_ENTRIES_MAX);
  const entries: Body["entries"] = [];
  let length = 0;
  for (const { log, body } of tasks) {
    length += log.length + JSON.stringify(body).length;
    if (body && length <= MESSAGE_TEXT_MAX) entries.push([log.slice(prefixOf(taskQueue).length), body]);
  }
  // Another hub has superseded these meanwhile.
  const gone = tasks.filter(({ body }) => !body).map(({ log, id }) => removeTask(taskQueue, log, id));
  if (gone.length) await parts.store.commit([], gone);
  if (entries.length) post(parts, taskQueue, { entries });
  return tasks.length > 0;
}

async function standingEdits({ store }: ExchangeParts, { way, party }: TaskQueue): Promise<[string, string][]> {
  const logs = [...(await readEdits<Edit>(store, way === "up" ? undefined : party))];
  return logs.flatMap(([log, edits]) => allEdits(registersOf(edits)).map(({ id }): [string, string] => [log, id]));
}

function digestOf(edits: [string, string][]): string {
  const ids = edits.map(([, id]) => id).sort();
  return hash("sha256", ids.join(), "base64url").slice(0, 22);
}

async function owes({ store }: ExchangeParts, taskQueue: TaskQueue): Promise<boolean> {
  return (await readTasks(store, taskQueue, 1)).length > 0;
}

/** False if it still owes entries, so that their edits cannot be compared yet. */
export async function greetHub(parts: ExchangeParts): Promise<boolean> {
  const digest = (await owes(parts, UP)) ? null : digestOf(await standingEdits(parts, UP));
  post(parts, UP, { digest });
  return digest !== null;
}

/** `taskQueue` is the way back to the control message's writer. */
export async function takeControlMessage(
  parts: ExchangeParts,
  taskQueue: TaskQueue,
  message: ControlMessage,
): Promise<void> {
  const { store, clock, hasUpstream, wake } = parts;
  const { entries, have, digest, differs, nowMs } = readBody(message.body);
  const prefix = prefixOf(taskQueue);
  const filing = new Filing(store, hasUpstream);
  for (const [name, given] of entries) {
    const [log, entry] = [prefix + name, checkEntry(given)];
    const isNew = await filing.add(log, entry, taskQueue.way === "up" ? "above" : "below");
    // A gateway that has been off may not know the time yet, so its hub's clock counts too.
    if (isNew && entry.kind === "command" && depthOf(log) === 1 && entry.expiresMs < nowMs)
      filing.put(log, outcomeOf(entry, "expired", clock.utcMs()));
  }
  if (differs || (digest && !(await owes(parts, taskQueue)))) {
    const edits = await standingEdits(parts, taskQueue);
    const isApart = differs || digest !== digestOf(edits);
    if (isApart) for (const [log, id] of edits) filing.owe(taskQueue, log, id);
    if (isApart && !differs) post(parts, taskQueue, { differs: true });
  }
  const writes = [...filing.writes, ...have.map(([name, id]) => removeTask(taskQueue, prefix + name, id))];
  if (writes.length) await store.commit([], writes);
  if (entries.length) post(parts, taskQueue, { have: entries.map(([name, { id }]) => [name, id]) });
  if (have.length || digest !== undefined) wake(taskQueue);
}
