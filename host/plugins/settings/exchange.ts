// Carries entries between a gateway and its hub. Each end sends what it owes until the other says that it has it on
// disk. Now and then they compare a digest of their edits, in case one of them has lost what it once had.

import { hash } from "node:crypto";
import { Malformed } from "../../base/cbor-reader.ts";
import { type Errand, readChores, readEdits, removeChore } from "../../store/controls.ts";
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
  wake(errand: Errand): void;
}

function prefixOf({ way, party }: Errand): string {
  return way === "up" ? "" : `${party}/`;
}

function post(parts: ExchangeParts, { way, party }: Errand, content: Partial<Body>): void {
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
export async function sendOwed(parts: ExchangeParts, errand: Errand): Promise<boolean> {
  const chores = await readChores<Entry>(parts.store, errand, MESSAGE_ENTRIES_MAX);
  const entries: Body["entries"] = [];
  let length = 0;
  for (const { log, body } of chores) {
    length += log.length + JSON.stringify(body).length;
    if (body && length <= MESSAGE_TEXT_MAX) entries.push([log.slice(prefixOf(errand).length), body]);
  }
  // Another hub has superseded these meanwhile.
  const gone = chores.filter(({ body }) => !body).map(({ log, id }) => removeChore(errand, log, id));
  if (gone.length) await parts.store.commit([], gone);
  if (entries.length) post(parts, errand, { entries });
  return chores.length > 0;
}

async function standingEdits({ store }: ExchangeParts, { way, party }: Errand): Promise<[string, string][]> {
  const logs = [...(await readEdits<Edit>(store, way === "up" ? undefined : party))];
  return logs.flatMap(([log, edits]) => allEdits(registersOf(edits)).map(({ id }): [string, string] => [log, id]));
}

function digestOf(edits: [string, string][]): string {
  const ids = edits.map(([, id]) => id).sort();
  return hash("sha256", ids.join(), "base64url").slice(0, 22);
}

async function owes({ store }: ExchangeParts, errand: Errand): Promise<boolean> {
  return (await readChores(store, errand, 1)).length > 0;
}

/** False if it still owes entries, so that their edits cannot be compared yet. */
export async function greetHub(parts: ExchangeParts): Promise<boolean> {
  const digest = (await owes(parts, UP)) ? null : digestOf(await standingEdits(parts, UP));
  post(parts, UP, { digest });
  return digest !== null;
}

/** `errand` is the way back to the control message's writer. */
export async function takeControlMessage(parts: ExchangeParts, errand: Errand, message: ControlMessage): Promise<void> {
  const { store, clock, hasUpstream, wake } = parts;
  const { entries, have, digest, differs, nowMs } = readBody(message.body);
  const prefix = prefixOf(errand);
  const filing = new Filing(store, hasUpstream);
  for (const [name, given] of entries) {
    const [log, entry] = [prefix + name, checkEntry(given)];
    const isNew = await filing.add(log, entry, errand.way === "up" ? "above" : "below");
    // A gateway that has been off may not know the time yet, so its hub's clock counts too.
    if (isNew && entry.kind === "command" && depthOf(log) === 1 && entry.expiresMs < nowMs)
      filing.put(log, outcomeOf(entry, "expired", clock.utcMs()));
  }
  if (differs || (digest && !(await owes(parts, errand)))) {
    const edits = await standingEdits(parts, errand);
    const isApart = differs || digest !== digestOf(edits);
    if (isApart) for (const [log, id] of edits) filing.owe(errand, log, id);
    if (isApart && !differs) post(parts, errand, { differs: true });
  }
  const writes = [...filing.writes, ...have.map(([name, id]) => removeChore(errand, prefix + name, id))];
  if (writes.length) await store.commit([], writes);
  if (entries.length) post(parts, errand, { have: entries.map(([name, { id }]) => [name, id]) });
  if (have.length || digest !== undefined) wake(errand);
}
