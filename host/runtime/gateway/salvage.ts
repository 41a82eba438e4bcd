// A world whose stored log is damaged must still raise alarms. It goes on in a new log, from the last state that can be
// replayed or else from the start, and the damaged log is left as it is.

import { AppendLog } from "../../store/append-log.ts";
import type { LogRecord } from "../../store/store.ts";
import type { World } from "../../world/world.ts";
import { INCIDENT_MS } from "../alarms/site-alarms.ts";
import type { Context } from "../context.ts";
import type { CheckedFrame } from "../frames.ts";
import { Replica } from "../replica.ts";
import { Journal } from "./journal.ts";
import { DamagedLog, isDamage, recover } from "./recover.ts";

/** Gives the function that takes each new frame of this log. */
type AppenderOf = (record: LogRecord) => (checked: CheckedFrame) => void;

/** The world is undefined for a log that has yet to start. */
type Opened = { journal: Journal; world?: World; hasLostInputs: boolean };

function newLog(device: string, predecessor: number, frames: number): LogRecord {
  const origin = { serial: predecessor + 1, predecessor, forkedAt: null, isRestored: frames > 0 };
  return { device, ...origin, first: frames, frames, settled: frames };
}

async function lastSoundWorld({ store, packs }: Context, damaged: LogRecord): Promise<World | undefined> {
  for (let end = damaged.frames; end > damaged.first; ) {
    const replica = new Replica({ ...damaged, frames: end, settled: 0 }, packs.kernels);
    try {
      await replica.catchUp(store, damaged);
      if (replica.record.settled === end) return replica.world;
    } catch (error) {
      if (!isDamage(error, store)) throw error;
    }
    replica.dispose();
    const { settled } = replica.record;
    end = settled > 0 && settled < end ? settled : ((await store.baseBefore(damaged, end))?.number ?? 0);
  }
  return undefined;
}

async function salvage(context: Context, damaged: LogRecord, cause: string, appenderOf: AppenderOf): Promise<Opened> {
  const { device: log, serial } = damaged;
  const world = await lastSoundWorld(context, damaged);
  const record = newLog(log, serial, world?.frames ?? 0);
  const journal = new Journal(record, new AppendLog(`journal/${log}`), appenderOf(record));
  if (world) journal.attach(world).reopen({}, "restore");
  const from = world ? `its state at frame ${record.first}` : "no state";
  const message =
    `${cause} The world goes on in log ${record.serial}, from ${from}. Its later readings are missing from its ` +
    "totals, and a delay that was running starts again. An alarm that was on stays on until a new reading shows " +
    "that its cause is gone. Check the disk.";
  context.alarms.raise({ rule: "store_damaged", log, message, lastsMs: INCIDENT_MS });
  context.onNotice({ kind: "news", cause: "salvaged", subject: log, reason: cause });
  return { journal, world, hasLostInputs: true };
}

export async function recoverOrSalvage(context: Context, log: string, appenderOf: AppenderOf): Promise<Opened> {
  const { store, packs, committer, alarms, onNotice } = context;
  const record = (await store.logs(log)).at(-1) ?? newLog(log, 0, 0);
  try {
    const { rebuilt, isJournalWhole, ...opened } = await recover(store, packs, record, appenderOf(record));
    if (rebuilt.length) {
      committer.pending.changes.push({ record: { ...record }, frames: [], bases: rebuilt });
      const reason = "a snapshot was damaged, and has been rebuilt from the log";
      onNotice({ kind: "news", cause: "rebuilt", subject: log, reason });
    }
    const message = "The journal was damaged, and its last readings are lost. Check the disk.";
    if (!isJournalWhole) alarms.raise({ rule: "store_damaged", log, message, lastsMs: INCIDENT_MS });
    return { ...opened, hasLostInputs: !isJournalWhole || !opened.world };
  } catch (error) {
    if (!(error instanceof DamagedLog)) throw error;
    return salvage(context, record, error.message, appenderOf);
  }
}
