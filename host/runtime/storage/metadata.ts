// What a store remembers of its site between runs, and what commands read of that while no site runs.

import { OrixError } from "../../base/errors.ts";
import type { Sql, Write } from "../../store/driver.ts";
import { readFact, saveFact } from "../../store/facts.ts";
import type { Store } from "../../store/store.ts";
import type { WorldPlan } from "../plan.ts";

/** Set in a backup, and removed by the first start from it. */
export const BACKUP_FACT = "backup";
const WORLDS_FACT = "worlds";

export async function isBackup(sql: Sql): Promise<boolean> {
  return (await readFact(sql, BACKUP_FACT)) !== undefined;
}

/** The names of the site's own worlds, past and present. */
export async function readWorldNames(sql: Sql): Promise<string[]> {
  return (await readFact<string[]>(sql, WORLDS_FACT)) ?? [];
}

/** The stored names and the plans' names. Throws if a new world has the name of a sender. */
export async function nameWorlds(store: Store, plans: WorldPlan[]): Promise<string[]> {
  const former = await readWorldNames(store);
  for (const { name } of plans) {
    if (former.includes(name) || (await store.logs(name)).length === 0) continue;
    throw new OrixError(`"${name}" is the name of a device whose log is in this store. Call the world something else.`);
  }
  return [...new Set([...former, ...plans.map(({ name }) => name)])];
}

export function saveWorldNames(names: string[]): Write {
  return saveFact(WORLDS_FACT, names);
}

/** What a start commits with its worlds' first frames. */
export function saveStart(worldNames: string[]): Write[] {
  return [saveFact(BACKUP_FACT, undefined), saveWorldNames(worldNames)];
}
