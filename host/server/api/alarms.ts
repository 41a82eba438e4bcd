// The alarms that are on, and what operators have said of them.

import { setImmediate } from "node:timers/promises";
import { HttpError } from "../../base/http-server.ts";
import type { EventItem } from "../../runtime/outbox/items.ts";
import { readAlarmsAfter } from "../../store/alarms.ts";
import type { Write } from "../../store/driver.ts";
import { readFacts, saveFact } from "../../store/facts.ts";
import { recordAction } from "../../store/leaves.ts";
import type { Note } from "../../world/answers.ts";
import { writeNote } from "../../world/notes.ts";
import type { Acknowledgement, RaisedAlarm } from "./answers.ts";
import { ROWS_A_TURN } from "./limits.ts";
import type { Call } from "./route.ts";

/** One for each world, entity and rule, with the id of the alarm that it was for. */
const FACT = "acknowledgement/";

type AlarmKey = Pick<RaisedAlarm, "world" | "entity" | "rule">;

const keyOf = ({ world, entity, rule }: AlarmKey): string => JSON.stringify([world, entity, rule]);

/** Of all worlds, of one, or of one entity. A site may have very many, so ingest gets a turn between pages. */
async function* alarmItems({ store, context }: Call, world?: string, entity?: string): AsyncGenerator<EventItem[]> {
  const isWanted = (alarm: EventItem): boolean =>
    alarm.log === (world ?? alarm.log) && alarm.entity === (entity ?? alarm.entity);
  yield context.alarms.unsavedOn.filter(isWanted);
  for (let after = [world ?? "", entity ?? "", ""]; ; await setImmediate()) {
    const rows = (await readAlarmsAfter<EventItem>(store, after, ROWS_A_TURN)).filter(isWanted);
    yield rows;
    if (rows.length < ROWS_A_TURN) return;
    const last = rows.at(-1)!;
    after = [last.log, last.entity, last.rule!];
  }
}

/** Unacknowledged first, then the newest. One about a whole site or gateway has its name in place of a world. */
export async function raisedAlarms(call: Call, only?: string, onlyEntity?: string): Promise<RaisedAlarm[]> {
  const { store, mayRead } = call;
  // A key is JSON, so those of one world or entity start alike.
  const start = JSON.stringify([only, onlyEntity].filter((name) => name !== undefined)).slice(0, -1);
  const acknowledgements = await readFacts<[string, Acknowledgement]>(store, FACT + start);
  const alarms: RaisedAlarm[] = [];
  for await (const items of alarmItems(call, only, onlyEntity)) {
    for (const { id, log: world, entity, rule, message, time, origin } of items.filter(({ log }) => mayRead(log))) {
      const alarm = { id, world, entity, rule: rule!, message, raisedMs: Date.parse(time), origin };
      const [acknowledgedId, acknowledgement] = acknowledgements.get(keyOf(alarm).slice(start.length)) ?? [];
      alarms.push(acknowledgedId === id ? { ...alarm, acknowledgement } : alarm);
    }
  }
  return alarms.sort((a, b) => Number(!!a.acknowledgement) - Number(!!b.acknowledgement) || b.raisedMs - a.raisedMs);
}

/** Resolves once the note and the writes are on disk. A note on a replicated log goes into the site's signed tree. */
export async function commitNote(call: Call, world: string, note: Note, writes: Write[] = []): Promise<void> {
  const { clock, committer, gateway, store } = call.context;
  if (!committer.isWorking) throw new HttpError(503, "The store is failing, so nothing can be noted. Check its disk.");
  const liveWorld = gateway.liveWorld(world);
  if (liveWorld) {
    writeNote(liveWorld.world, note, liveWorld.now(clock.steadyMs(), clock.utcMs()) - liveWorld.world.utcOffsetMs!);
    await new Promise<void>((resolve) => committer.add({ writes, after: [resolve] }));
  } else {
    const { kind: action, who, ...detail } = note;
    await recordAction(store, { action, who, subject: world, detail: JSON.stringify(detail) }, clock.utcMs(), writes);
  }
  call.live.markChanged(world);
}

export async function acknowledge(given: AlarmKey & { text: string; id?: string }, call: Call): Promise<RaisedAlarm> {
  const { world, entity, rule, text } = given;
  const alarm = (await raisedAlarms(call, world, entity)).find((each) => keyOf(each) === keyOf(given));
  if (!alarm || alarm.id !== (given.id ?? alarm.id))
    throw new HttpError(409, `That alarm of ${entity} is not raised now. Look at its present alarms.`);
  const acknowledgement = { who: call.grant.name, text, timeMs: Date.now() };
  const note = { kind: "acknowledgement", who: acknowledgement.who, text, entity, rule };
  await commitNote(call, world, note, [saveFact(FACT + keyOf(alarm), [alarm.id, acknowledgement])]);
  return { ...alarm, acknowledgement };
}
