// A gateway's end: offers its alarm records to its hub until it has a receipt for them all.

import { Retry } from "../../../base/retry.ts";
import { type AlarmRecord, readRecord, readRecordsFrom, readSiteAlarms } from "../../../store/alarms.ts";
import type { ControlChannel } from "../../../sync/control-channel.ts";
import type { Commit } from "../../commit.ts";
import type { Context } from "../../context.ts";
import type { Plugin } from "../../plugin.ts";
import {
  OFFER_ALARMS_MAX,
  OFFER_BYTES_MAX,
  OFFER_RECORDS_MAX,
  RECEIPT_MS_FIRST,
  RECEIPT_MS_MAX,
  RECHECK_MS,
} from "./limits.ts";
import {
  decode,
  encode,
  type RecordKey,
  type RecordsOffer,
  type RecordsProgress,
  type RecordsReceipt,
  SUBJECT,
} from "./messages.ts";

type Content = Omit<RecordsOffer, "nonce">;

export class AlarmRecordSender implements Plugin {
  private readonly context: Context;
  private readonly channel: ControlChannel;
  private readonly retry: Retry;
  /** As the hub's last receipt gave it. Undefined if the hub must be asked first. */
  private hub: RecordsProgress | undefined;
  /** The offer that waits for its receipt. `isAll` says that nothing was left to send after it. */
  private offer: { nonce: string; isAll: boolean } | undefined;
  private offers = 0;
  private isRunning = false;

  constructor(context: Context, channel: ControlChannel) {
    this.context = context;
    this.channel = channel;
    this.retry = new Retry(context.clock, RECEIPT_MS_FIRST, RECEIPT_MS_MAX);
    channel.handlers.set(SUBJECT, ({ party, body }) => (party ? undefined : this.take(decode(body))));
    channel.onReady.push(() => {
      this.retry.reset();
      this.ask();
    });
  }

  start(): void {
    this.isRunning = true;
    this.ask();
  }

  stop(): void {
    this.isRunning = false;
    this.retry.stop();
  }

  onCommit({ items }: Commit): void {
    if (items.some((item) => item.type === "event" && item.origin)) this.wake();
  }

  /** The alarm that says so cannot be committed, and goes from memory. */
  onFailSafe(): void {
    this.wake();
  }

  /** Call it after committing records that are no events. */
  wake(): void {
    if (this.offer && this.hub) this.offer.isAll = false;
    else void this.send();
  }

  private ask(): void {
    this.hub = undefined;
    void this.send();
  }

  private take({ nonce, isTaken, turn, last }: RecordsReceipt): void {
    if (nonce !== this.offer?.nonce) return;
    const isDone = isTaken && this.offer.isAll;
    this.hub = { turn, last };
    this.offer = undefined;
    this.retry.reset();
    if (isDone) this.retry.schedule(() => this.send(), RECHECK_MS);
    else void this.send();
  }

  private async send(): Promise<void> {
    if (!this.isRunning) return;
    const { clock, onNotice } = this.context;
    const offer = { nonce: `${clock.utcMs().toString(36)}.${this.offers++}`, isAll: true };
    this.offer = offer;
    this.retry.schedule(() => this.ask());
    try {
      const [content, isAll] = this.hub ? await this.contentFor(this.hub) : [{}, false];
      offer.isAll &&= isAll;
      this.channel.send({ subject: SUBJECT, party: "", body: encode({ nonce: offer.nonce, ...content }) });
    } catch (error) {
      onNotice({ kind: "failure", cause: "store", subject: SUBJECT, reason: (error as Error).message });
    }
  }

  private forHub(record: AlarmRecord): AlarmRecord {
    const { name, worldNames } = this.context;
    return record.log === name && !worldNames.has(name) ? { ...record, log: "" } : record;
  }

  /** The second is whether that is all. If this store lacks the hub's last record, it sends all from its first. */
  private async contentFor({ turn, last }: RecordsProgress): Promise<[Content, boolean]> {
    const { store, committer, alarms } = this.context;
    const unsaved = committer.isWorking ? [] : [...alarms.unsaved].slice(0, OFFER_RECORDS_MAX);
    const records: AlarmRecord[] = [];
    const content: Content = { turn, last, records };
    try {
      const after = last && (await readRecord(store, ...last));
      const stored = await readRecordsFrom<AlarmRecord>(store, after ? after.position + 1 : 0, OFFER_RECORDS_MAX);
      let bytes = 0;
      for (const { log, id, record } of stored) {
        bytes += Buffer.byteLength(JSON.stringify(record ?? null));
        if (bytes > OFFER_BYTES_MAX && records.length) return [content, false];
        if (record) records.push(this.forHub(record));
        content.last = [log, id];
      }
      if (stored.length === OFFER_RECORDS_MAX) return [content, false];
      const on = (await readSiteAlarms<AlarmRecord>(store)).map(
        (alarm): RecordKey => [this.forHub(alarm).log, alarm.id],
      );
      if (on.length <= OFFER_ALARMS_MAX && unsaved.length === 0) content.on = on;
    } catch (error) {
      if (unsaved.length === 0) throw error;
    }
    records.push(...unsaved.map((record) => this.forHub(record)));
    return [content, true];
  }
}
