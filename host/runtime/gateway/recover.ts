// Brings one of the site's own worlds back from the store, as it was at its last commit.

import { OrixError } from "../../base/errors.ts";
import { AppendLog } from "../../store/append-log.ts";
import type { LogRecord, Store, StoredBase } from "../../store/store.ts";
import type { World } from "../../world/world.ts";
import type { CheckedFrame } from "../frames.ts";
import type { Packs } from "../packs.ts";
import { Replica } from "../replica.ts";
import { Journal } from "./journal.ts";

export interface Recovered {
  journal: Journal;
  /** Undefined for a log with no frames. */
  world?: World;
  rebuilt: StoredBase[];
  isJournalWhole: boolean;
}

/**
 * The frame that was open is sealed, and given to `onFrame`. That takes no clock, so a command that reads the store
 * of a stopped server gets the very frame that the server will make when it starts.
 */
export async function recover(
  store: Store,
  packs: Packs,
  record: LogRecord,
  onFrame: (checked: CheckedFrame) => void,
): Promise<Recovered> {
  const appendLog = new AppendLog(`journal/${record.device}`);
  const journal = new Journal(record, appendLog, onFrame);
  if (record.frames === 0) return { journal, rebuilt: [], isJournalWhole: true };
  const { blobs, isWhole } = await appendLog.read(store);
  const replica = new Replica(record, packs.kernels);
  try {
    await packs.load(await store.packs(record));
    await replica.catchUp(store, record);
    const world = journal.attach(replica.world!, blobs);
    world.seal();
    return { journal, world, rebuilt: replica.rebuilt, isJournalWhole: isWhole };
  } catch (error) {
    if (!(error instanceof OrixError)) throw error;
    throw new OrixError(`The stored log of "${record.device}" is damaged. ${error.message} Restore a backup.`);
  }
}
