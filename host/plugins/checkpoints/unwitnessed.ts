// Raises an alarm for a gateway that sends frames but shows no checkpoint of them: what it has not had witnessed, it can
// still rewrite. The hub notes how long each of its logs is, and counts the periods until a checkpoint covers that.

import { type Commit, emptyCommit } from "../../runtime/commit.ts";
import { OVERDUE_RULE } from "../../runtime/hub/overdue.ts";
import { CHECKPOINT_MS, UNWITNESSED_PERIODS } from "../../runtime/limits.ts";
import { type EventItem, siteEvent } from "../../runtime/outbox/items.ts";
import { readAlarms } from "../../store/alarms.ts";
import { readFact, saveFact } from "../../store/facts.ts";
import type { LogRecord, Store } from "../../store/store.ts";
import { enrolmentOf } from "../../sync/credentials.ts";
import { formatDuration } from "../../world/values.ts";
import type { Witnessed } from "./consistency.ts";

const PREFIX = "audit/unwitnessed/";
const RULE = "unwitnessed";

type Mark = Pick<LogRecord, "device" | "serial" | "settled">;

interface Debt {
  marks: Mark[];
  periods: number;
}

/** Each gateway's newest logs. */
export async function logsByGateway(store: Store): Promise<Map<string, Mark[]>> {
  const gateways = new Map<string, Mark[]>();
  for (const { device, serial, settled } of new Map((await store.logs()).map((log) => [log.device, log])).values()) {
    const gateway = enrolmentOf(device);
    if (gateway !== device) gateways.set(gateway, [...(gateways.get(gateway) ?? []), { device, serial, settled }]);
  }
  return gateways;
}

function uncovered(gateway: string, marks: Mark[], last: Witnessed | undefined): Mark[] {
  // A head's key is "SERIAL LOG", and a log's newest serial comes last.
  const frames = new Map(last?.heads.map(([key, count]) => [`${gateway}/${key.replace(/^\d+ /, "")}`, count]));
  return marks.filter(({ device, settled }) => (frames.get(device) ?? 0) < settled);
}

async function isOverdue(store: Store, marks: Mark[]): Promise<boolean> {
  const names = [enrolmentOf(marks[0].device), ...marks.map(({ device }) => device)];
  const alarms = await Promise.all(names.map((name) => readAlarms<EventItem>(store, name)));
  return alarms.flat().some(({ rule, log, entity }) => rule === OVERDUE_RULE && entity === log);
}

function commitOf(gateway: string, before: Debt | undefined, after: Debt | undefined, utcMs: number): Commit {
  const commit = emptyCommit();
  const [was, is] = [before, after].map((debt) => (debt?.periods ?? 0) >= UNWITNESSED_PERIODS);
  const waited = formatDuration(UNWITNESSED_PERIODS * CHECKPOINT_MS);
  if (is && !was)
    commit.items.push(siteEvent(gateway, RULE, "raised", `No checkpoint of its frames for ${waited}`, utcMs));
  if (was && !is) commit.items.push(siteEvent(gateway, RULE, "cleared", "Nothing waits to be witnessed", utcMs));
  if (before || after) commit.writes.push(saveFact(PREFIX + gateway, after));
  return commit;
}

/** Once a period. Time in which the gateway is overdue does not count: it has an alarm for that. */
export async function countPeriod(
  store: Store,
  gateway: string,
  logs: Mark[],
  last: Witnessed | undefined,
  utcMs: number,
): Promise<Commit> {
  const before = await readFact<Debt>(store, PREFIX + gateway);
  const serials = new Map(logs.map(({ device, serial }) => [device, serial]));
  // A log that another has replaced grows no more, and its length says nothing of the new one.
  const marks = before?.marks.flatMap((mark) =>
    serials.get(mark.device) === mark.serial ? [mark] : logs.filter(({ device }) => device === mark.device),
  );
  const [owed, fresh] = [uncovered(gateway, marks ?? [], last), uncovered(gateway, logs, last)];
  if (owed.length === 0)
    return commitOf(gateway, before, fresh.length ? { marks: fresh, periods: 0 } : undefined, utcMs);
  const periods = before!.periods + ((await isOverdue(store, owed)) ? 0 : 1);
  return commitOf(gateway, before, { marks: owed, periods }, utcMs);
}

/** After a cosignature, so that the alarm does not wait for the next period. */
export async function settleDebt(store: Store, gateway: string, last: Witnessed, utcMs: number): Promise<Commit> {
  const before = await readFact<Debt>(store, PREFIX + gateway);
  return before && uncovered(gateway, before.marks, last).length === 0
    ? commitOf(gateway, before, undefined, utcMs)
    : emptyCommit();
}
