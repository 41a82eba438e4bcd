// A hub's end: adds its gateways' alarm records to its own. A new event goes into its outbox too, under the same id.

import { type AlarmRecord, addRecords, readAlarm, readRecord, readSiteAlarms } from "../../../store/alarms.ts";
import { readFact, saveFact } from "../../../store/facts.ts";
import type { Context } from "../../context.ts";
import { type EventItem, isAlarm, subjectOf, withdrawalOf } from "../../outbox/items.ts";
import { NAME_BYTES_MAX } from "./limits.ts";
import { decode, encode, type RecordKey, type RecordsOffer, type RecordsProgress, SUBJECT } from "./messages.ts";

const FACT = "alarm-records/";
const EVENT_KINDS = ["raised", "cleared", "emitted"];

const isName = (name: unknown): boolean => typeof name === "string" && Buffer.byteLength(name) <= NAME_BYTES_MAX;
const logAt = (gateway: string, log: string): string => (log ? `${gateway}/${log}` : gateway);

/** As the hub stores it, or undefined if it is malformed. An id goes into HTTP headers. */
function recordOf(gateway: string, given: AlarmRecord): AlarmRecord | EventItem | undefined {
  const { type, id, log, entity, time, rule, kind, message } = (given ?? {}) as EventItem;
  if (![type, id, log, entity, time].every(isName) || !/^[\w.:-]+$/.test(id) || !(Date.parse(time) >= 0))
    return undefined;
  if (type !== "event") return { ...given, log: logAt(gateway, log) };
  if (!isName(rule) || !EVENT_KINDS.includes(kind) || typeof message !== "string") return undefined;
  return { type, id, log: logAt(gateway, log), time, entity, rule, kind, message, origin: "gateway" };
}

/** What one offer changes. */
class Merge {
  readonly events: EventItem[] = [];
  /** Those that are only kept. */
  readonly records: AlarmRecord[] = [];
  private readonly context: Context;
  private readonly gateway: string;
  /** By subject: the gateway's site alarms that are on here. */
  private readonly on: Map<string, EventItem>;

  constructor(context: Context, gateway: string, on: EventItem[]) {
    this.context = context;
    this.gateway = gateway;
    this.on = new Map(on.filter(({ origin }) => origin === "gateway").map((alarm) => [subjectOf(alarm), alarm]));
  }

  /** A gateway must not change an alarm that the hub or a pack has raised, such as that it has rewritten its history. */
  private async mayChange({ log, entity, rule }: EventItem): Promise<boolean> {
    const stored = await readAlarm<EventItem>(this.context.store, log, entity, rule!);
    return !stored || stored.origin === "gateway";
  }

  private apply(event: EventItem): void {
    this.events.push(event);
    if (event.kind === "raised") this.on.set(subjectOf(event), event);
    if (event.kind === "cleared") this.on.delete(subjectOf(event));
  }

  async add(given: AlarmRecord): Promise<void> {
    const { store, onNotice } = this.context;
    const record = recordOf(this.gateway, given);
    if (!record) {
      onNotice({ kind: "refusal", cause: "control", subject: this.gateway, reason: "an alarm record is malformed" });
    } else if (!(await readRecord(store, record.log, record.id))) {
      const event = record.type === "event" && (record as EventItem);
      if (event && (!isAlarm(event) || (await this.mayChange(event)))) this.apply(event);
      else this.records.push(record);
    }
  }

  /** Clears the alarms that are not among `keys`, and raises again those that are. */
  async align(keys: RecordKey[]): Promise<void> {
    const { store, clock } = this.context;
    const missing = new Map(keys.map(([log, id]) => [id, logAt(this.gateway, log)]));
    for (const alarm of [...this.on.values()])
      if (!missing.delete(alarm.id)) this.apply(withdrawalOf(alarm, clock.utcMs()));
    for (const [id, log] of missing) {
      const alarm = (await readRecord<EventItem>(store, log, id))?.record;
      if (alarm?.origin === "gateway" && alarm.kind === "raised" && (await this.mayChange(alarm))) this.apply(alarm);
    }
  }
}

/** Gives the progress once the offer is on disk. An offer that changes nothing is not written. */
async function take(
  context: Context,
  gateway: string,
  offer: RecordsOffer,
  before: RecordsProgress,
): Promise<RecordsProgress> {
  const { store, committer, cluster } = context;
  const { term } = cluster;
  const merge = new Merge(context, gateway, await readSiteAlarms(store, gateway));
  for (const record of offer.records ?? []) await merge.add(record);
  if (offer.on) await merge.align(offer.on);
  if (merge.events.length + merge.records.length === 0 && `${offer.last}` === `${before.last}`) return before;
  const progress = { turn: before.turn + 1, last: offer.last };
  const writes = [...addRecords(merge.records), saveFact(FACT + gateway, progress)];
  await committer.commit({ items: merge.events, writes, term });
  return progress;
}

export function receiveAlarmRecords(context: Context): void {
  const { below, store } = context;
  const busy = new Set<string>();
  below.handlers.set(SUBJECT, async ({ party: gateway, body }) => {
    // The gateway offers it again.
    if (busy.has(gateway)) return;
    busy.add(gateway);
    try {
      const offer = decode(body);
      const before = (await readFact<RecordsProgress>(store, FACT + gateway)) ?? { turn: 0 };
      const isTaken = offer.turn === before.turn;
      const progress = isTaken ? await take(context, gateway, offer, before) : before;
      below.send({ subject: SUBJECT, party: gateway, body: encode({ ...progress, nonce: offer.nonce, isTaken }) });
    } finally {
      busy.delete(gateway);
    }
  });
}
