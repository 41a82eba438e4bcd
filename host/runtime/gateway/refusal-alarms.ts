// A sensor whose messages are all refused never becomes an entity, so no rule can miss it. These alarms do:
// `world_full` at the first id that finds no room, and `messages_refused` for a topic whose refusals go on.

import type { Context } from "../context.ts";
import {
  REFUSAL_ALARMS_MAX,
  REFUSALS_FOR_ALARM,
  REFUSALS_MS_FOR_ALARM,
  REFUSALS_MS_TO_CLEAR,
  REFUSED_TOPIC_MS,
  REFUSED_TOPICS_MAX,
  TAKEN_TO_CLEAR,
} from "./limits.ts";

const FULL_CAUSES = ["world-full", "new-id"];
const RULE = "messages_refused";
/** Stands for the topics that are not counted apart. No topic has a wildcard. */
const OTHER_TOPICS = "#";

/** Refusals with few good messages between them. Times are the steady clock's. */
interface Streak {
  refusals: number;
  /** Messages since the last refusal. */
  taken: number;
  firstMs: number;
  lastMs: number;
}

export class RefusalAlarms {
  private readonly context: Context;
  private readonly log: string;
  /** By topic. */
  private readonly streaks = new Map<string, Streak>();
  private topic = OTHER_TOPICS;
  private prunedMs = 0;

  constructor(context: Context, log: string) {
    this.context = context;
    this.log = log;
  }

  /** Takes over the alarms of the last run, so that a new "limit" or "map" clears them without their wait. */
  open(hasRoom: boolean): void {
    const { log } = this;
    const { alarms, clock } = this.context;
    const nowMs = clock.steadyMs();
    if (hasRoom) alarms.clear({ rule: "world_full", log });
    for (const { entity } of alarms.on.filter((alarm) => alarm.rule === RULE && alarm.log === log))
      this.streaks.set(entity, { refusals: 1, taken: 0, firstMs: nowMs, lastMs: nowMs });
  }

  /** Before each message. */
  onMessage(topic: string): void {
    this.topic = topic;
    const streak = this.streaks.size > 0 ? this.streaks.get(topic) : undefined;
    if (!streak || streak.taken++ < TAKEN_TO_CLEAR) return;
    this.streaks.delete(topic);
    this.context.alarms.clear({ rule: RULE, log: this.log, entity: topic });
  }

  /** `isLoss` says that a sensor's reading was lost, and that this counts towards `messages_refused`. */
  onRefusal(cause: string, reason: string, isLoss: boolean): void {
    const { log, topic } = this;
    const { alarms } = this.context;
    if (FULL_CAUSES.includes(cause))
      alarms.raise({
        rule: "world_full",
        log,
        message: `New sensors are refused: ${reason}`,
        lastsMs: REFUSALS_MS_TO_CLEAR,
      });
    if (!isLoss) return;
    const { refusals, firstMs, lastMs } = this.count();
    if (refusals < REFUSALS_FOR_ALARM || lastMs - firstMs < REFUSALS_MS_FOR_ALARM) return;
    const hasOwn =
      alarms.isOn({ rule: RULE, log, entity: topic }) ||
      (this.streaks.has(topic) && alarms.on.filter(({ rule }) => rule === RULE).length < REFUSAL_ALARMS_MAX);
    alarms.raise({
      rule: RULE,
      log,
      entity: hasOwn ? topic : undefined,
      message: `Messages keep being refused, the latest on ${topic} (${cause}): ${reason}`,
      // A sensor that reports seldom must not clear its alarm between two reports.
      lastsMs: Math.max(REFUSALS_MS_TO_CLEAR, (3 * (lastMs - firstMs)) / refusals),
    });
  }

  /** A message counts once, however many of its values are refused. */
  private count(): Streak {
    const { streaks } = this;
    const nowMs = this.context.clock.steadyMs();
    if (nowMs - this.prunedMs >= REFUSALS_MS_TO_CLEAR) {
      this.prunedMs = nowMs;
      for (const [topic, { lastMs }] of streaks) if (nowMs - lastMs >= REFUSED_TOPIC_MS) streaks.delete(topic);
    }
    const topic = streaks.has(this.topic) || streaks.size < REFUSED_TOPICS_MAX ? this.topic : OTHER_TOPICS;
    const streak = streaks.get(topic) ?? { refusals: 0, taken: 1, firstMs: nowMs, lastMs: nowMs };
    if (streak.taken > 0 || topic === OTHER_TOPICS) streak.refusals++;
    streaks.set(topic, Object.assign(streak, { taken: 0, lastMs: nowMs }));
    return streak;
  }
}
