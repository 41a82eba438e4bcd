// A watchdog for a gateway that sends frames but submits no checkpoint of them, and so could still rewrite them. The
// hub records the length of each of its logs, and counts the periods until a cosigned checkpoint covers those lengths.

import type { Context } from "../../runtime/context.ts";
import { OVERDUE_RULE } from "../../runtime/hub/overdue.ts";
import type { EventItem } from "../../runtime/outbox/items.ts";
import { readAlarms } from "../../store/alarms.ts";
import { readFact, saveFact } from "../../store/facts.ts";
import type { LogRecord, Store } from "../../store/store.ts";
import { enrolmentOf } from "../../sync/credentials.ts";
import { formatDuration } from "../../world/values.ts";
import type { WitnessedTree } from "./consistency.ts";
import { CHECKPOINT_MS, UNWITNESSED_PERIODS } from "./limits.ts";

const PREFIX = "audit/unwitnessed/";
const RULE = "unwitnessed";

type LogLength = Pick<LogRecord, "device" | "serial" | "settled">;

/** Stored as JSON. */
interface Unwitnessed {
  /** The lengths that no checkpoint covers yet. */
  marks: LogLength[];
  periods: number;
}

/** Each gateway's newest logs. */
export async function logsByGateway(store: Store): Promise<Map<string, LogLength[]>> {
  const gateways = new Map<string, LogLength[]>();
  for (const { device, serial, settled } of new Map((await store.logs()).map((log) => [log.device, log])).values()) {
    const gateway = enrolmentOf(device);
    if (gateway !== device) gateways.set(gateway, [...(gateways.get(gateway) ?? []), { device, serial, settled }]);
  }
  return gateways;
}

function uncovered(gateway: string, lengths: LogLength[], last: WitnessedTree | undefined): LogLength[] {
  // A head's key is "SERIAL LOG", and a log's newest serial comes last.
  const frames = new Map(last?.heads.map(([key, count]) => [`${gateway}/${key.replace(/^\d+ /, "")}`, count]));
  return lengths.filter(({ device, settled }) => (frames.get(device) ?? 0) < settled);
}

async function isOverdue(store: Store, lengths: LogLength[]): Promise<boolean> {
  const names = [enrolmentOf(lengths[0].device), ...lengths.map(({ device }) => device)];
  const alarms = await Promise.all(names.map((name) => readAlarms<EventItem>(store, name)));
  return alarms.flat().some(({ rule, log, entity }) => rule === OVERDUE_RULE && entity === log);
}

async function save({ store, alarms }: Context, gateway: string, state: Unwitnessed | undefined): Promise<void> {
  const message = `No checkpoint of its frames for ${formatDuration(UNWITNESSED_PERIODS * CHECKPOINT_MS)}`;
  if (state && state.periods >= UNWITNESSED_PERIODS) alarms.raise({ rule: RULE, log: gateway, message });
  else alarms.clear({ rule: RULE, log: gateway });
  await store.commit([], [saveFact(PREFIX + gateway, state)]);
}

/** Call it once a period. A period in which the gateway is overdue does not count, as that has its own alarm. */
export async function countUnwitnessedPeriod(
  context: Context,
  gateway: string,
  logs: LogLength[],
  last: WitnessedTree | undefined,
): Promise<void> {
  const before = await readFact<Unwitnessed>(context.store, PREFIX + gateway);
  const serials = new Map(logs.map(({ device, serial }) => [device, serial]));
  // If a log has been replaced, its recorded length says nothing of the new one, so take the new one's length.
  const recorded = before?.marks.flatMap((length) =>
    serials.get(length.device) === length.serial ? [length] : logs.filter(({ device }) => device === length.device),
  );
  const [old, fresh] = [uncovered(gateway, recorded ?? [], last), uncovered(gateway, logs, last)];
  if (old.length) {
    const periods = before!.periods + ((await isOverdue(context.store, old)) ? 0 : 1);
    await save(context, gateway, { marks: old, periods });
  } else if (before || fresh.length)
    await save(context, gateway, fresh.length ? { marks: fresh, periods: 0 } : undefined);
}

/** Call it after a cosignature, so that the alarm clears without waiting for the next period. */
export async function clearIfWitnessed(context: Context, gateway: string, last: WitnessedTree): Promise<void> {
  const before = await readFact<Unwitnessed>(context.store, PREFIX + gateway);
  if (before && uncovered(gateway, before.marks, last).length === 0) await save(context, gateway, undefined);
}
