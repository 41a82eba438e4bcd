// Reports what is wrong with each message: refused values, bad clocks, and sensor settings that should change.

import type { Mapped, Source } from "../../readings/payloads/mapper.ts";
import type { Delivery } from "../../sync/link.ts";
import { type ReadingBatch, Verdict } from "../../world/batch.ts";
import type { Context } from "../context.ts";
import { reportClock } from "./clock-alarms.ts";
import { RefusalAlarms } from "./refusal-alarms.ts";
import { adviceKeyOf, adviceOn } from "./sensor-advice.ts";

const VERDICTS = {
  [Verdict.outOfRange]: "out-of-range",
  [Verdict.wrongType]: "wrong-type",
  [Verdict.backfill]: "backfill",
};

export class MessageDiagnostics {
  private readonly world: string;
  private readonly context: Context;
  /** By source: the `adviceKeyOf` each message that has been looked at, and the causes of the advice that it got. */
  private readonly advised = new Map<Source, { keys: number; causes: Set<string> }>();
  readonly alarms: RefusalAlarms;
  private delivery: Delivery | undefined;

  constructor(world: string, context: Context, isEmpty: () => boolean) {
    this.alarms = new RefusalAlarms(context, world, isEmpty);
    this.world = world;
    this.context = context;
  }

  /** Refusals until `finish` are also told to this delivery's sender. */
  begin(topic: string, delivery: Delivery | undefined): void {
    this.alarms.onMessage(topic);
    this.delivery = delivery;
  }

  readonly refuseValue = (input: number, verdict: Verdict, batch: ReadingBatch, row: number): void => {
    const f = batch.fields.findIndex((field) => field.input === input);
    const at = row * batch.fields.length + f;
    const value = verdict === Verdict.outOfRange ? ` ${batch.mantissas[at] / 10 ** batch.places[at]}` : "";
    const cause = VERDICTS[verdict as keyof typeof VERDICTS];
    this.refuse(cause, `${batch.fields[f].name}${value} of ${batch.names[batch.entities[row]]}`, this.world);
  };

  /** `cause` is that of the message's refusals, if they are not the payload's fault. */
  finish(mapped: Mapped, cause = "bad-payload"): void {
    const { refusals, repeats, retimed, found } = mapped;
    const { topic } = mapped.message;
    if (this.delivery && mapped.batch.rows) this.advise(mapped, this.delivery);
    for (const report of mapped.clocks) reportClock(this.context.alarms, this.world, report);
    for (const reason of refusals) this.refuse(cause, reason, topic);
    if (repeats) this.refuse("repeat", "the same reading again", topic);
    if (retimed.length) this.refuse("bad-time", "its time is not credible, so it is kept at its arrival", topic);
    if (found.length + refusals.length + repeats === 0 && !mapped.isHeld)
      this.refuse("no-field", "no key of the payload matches a field. If one should, map it.", topic);
    this.delivery = undefined;
  }

  private refuse(cause: string, reason: string, subject: string): void {
    this.context.onNotice({ kind: "refusal", cause, subject, reason });
    this.alarms.onRefusal(cause, reason);
    this.delivery?.onRefusal?.(cause, reason);
  }

  /** Each source gets each piece of advice once. */
  private advise(mapped: Mapped, delivery: Delivery): void {
    const key = adviceKeyOf(mapped, delivery);
    let advised = this.advised.get(mapped.source);
    if (delivery.retained || (advised && advised.keys & key)) return;
    advised ??= { keys: 0, causes: new Set() };
    advised.keys |= key;
    this.advised.set(mapped.source, advised);
    for (const { cause, reason } of adviceOn(mapped, delivery)) {
      if (!advised.causes.has(cause)) this.context.onNotice({ kind: "advice", cause, subject: delivery.topic, reason });
      advised.causes.add(cause);
    }
  }
}
