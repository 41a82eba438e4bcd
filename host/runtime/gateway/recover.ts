// Brings one of the site's own worlds back from the store, as it was at its last commit.

import { Malformed } from "../../base/cbor-reader.ts";
import { OrixError } from "../../base/errors.ts";
import { LogFault } from "../../log/fault.ts";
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

export class DamagedLog extends OrixError {}

/** A store that cannot be reached is no damage. Only one that is shared can fail so with an OrixError. */
export function isDamage(error: unknown, { sharing }: Store): error is Error {
  const kinds = [LogFault, Malformed, WebAssembly.RuntimeError, ...(sharing ? [] : [OrixError])];
  return kinds.some((kind) => error instanceof kind);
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
    replica.dispose();
    if (!isDamage(error, store)) throw error;
    throw new DamagedLog(`The stored log of "${record.device}" is damaged. ${error.message}`);
  }
}
