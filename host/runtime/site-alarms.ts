// The alarms that a site raises about itself, such as a lost broker. They go through the outbox like a rule's.

import type { Sql } from "../store/driver.ts";
import { readAlarms } from "../store/outbox.ts";
import type { Committer } from "./committer.ts";
import type { SiteOptions } from "./options.ts";
import { type EventItem, isSiteEvent, siteEvent } from "./outbox/items.ts";

export interface SiteAlarmKey {
  rule: string;
  /** The world that it concerns; by default, the whole site. */
  log?: string;
  /** By default, the same as `log`. */
  entity?: string;
}

export class SiteAlarms {
  private readonly options: Pick<SiteOptions, "name" | "clock" | "onNotice">;
  private readonly committer: Committer;
  private readonly raised = new Map<string, EventItem>();
  /** The calls that came before `open`. */
  private early: (() => void)[] | undefined = [];

  constructor(options: SiteAlarms["options"], committer: Committer) {
    this.options = options;
    this.committer = committer;
  }

  /** Reads those that were on when the site last ran. */
  async open(store: Sql): Promise<void> {
    for (const alarm of await readAlarms<EventItem>(store))
      if (isSiteEvent(alarm)) this.raised.set(this.keyOf(alarm as SiteAlarmKey), alarm);
    const early = this.early!;
    this.early = undefined;
    for (const call of early) call();
  }

  isOn(alarm: SiteAlarmKey): boolean {
    return this.raised.has(this.keyOf(alarm));
  }

  /** The message gives the cause and the remedy. Does nothing if the alarm is on. */
  raise(alarm: SiteAlarmKey & { message: string }): void {
    if (this.early) this.early.push(() => this.raise(alarm));
    if (this.early || this.isOn(alarm)) return;
    const event = this.announce(alarm, "raised", alarm.message, this.options.clock.utcMs());
    this.raised.set(this.keyOf(alarm), event);
    this.options.onNotice({ kind: "failure", cause: alarm.rule, subject: event.entity, reason: alarm.message });
  }

  /** Does nothing if the alarm is off. */
  clear(alarm: SiteAlarmKey): void {
    this.early?.push(() => this.clear(alarm));
    const raised = this.raised.get(this.keyOf(alarm));
    if (!raised) return;
    this.raised.delete(this.keyOf(alarm));
    // The clock may have stepped back since.
    this.announce(alarm, "cleared", raised.message!, Math.max(this.options.clock.utcMs(), Date.parse(raised.time)));
  }

  private keyOf({ rule, log = this.options.name, entity = log }: SiteAlarmKey): string {
    return JSON.stringify([log, entity, rule]);
  }

  private announce(alarm: SiteAlarmKey, kind: "raised" | "cleared", message: string, utcMs: number): EventItem {
    const { rule, log = this.options.name, entity } = alarm;
    const event = siteEvent(log, rule, kind, message, utcMs, entity);
    this.committer.add({ items: [event] });
    return event;
  }
}
