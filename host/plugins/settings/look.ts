import type { Packs } from "../../runtime/packs.ts";
import { Replica } from "../../runtime/replica.ts";
import type { Store } from "../../store/store.ts";
import type { World } from "../../world/world.ts";

/** Gives `look` the running world, or else a replay of the stored log, for the call. False if there is no such log. */
export async function lookAt(
  store: Store,
  packs: Packs,
  log: string,
  running: World | undefined,
  look: (world: World) => void,
): Promise<boolean> {
  if (running) {
    look(running);
    return true;
  }
  const record = (await store.logs(log)).at(-1);
  if (!record) return false;
  await packs.load(await store.packs(record));
  const replica = new Replica(record, packs.kernels);
  try {
    await replica.catchUp(store, record);
    look(replica.world!);
    return true;
  } finally {
    replica.dispose();
  }
}
