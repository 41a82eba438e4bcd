// Settings, commands and tags from the command line: they go into the store, and a running server is told to look.

import { setTimeout as sleep } from "node:timers/promises";
import { suggest } from "../../axion/syntax/place.ts";
import { OrixError, UsageError } from "../../base/errors.ts";
import type { Sheet } from "../../plugins/settings/answers.ts";
import type { Desk } from "../../plugins/settings/desk.ts";
import { lookAt } from "../../plugins/settings/look.ts";
import { readSheets } from "../../plugins/settings/sheet.ts";
import { Packs } from "../../runtime/packs.ts";
import { readTags, type Target, tagged } from "../../store/controls.ts";
import { withStore } from "../../store/open.ts";
import type { Store } from "../../store/store.ts";
import { placeOf, readPlace } from "../config/place.ts";
import { DELIVERY_POLL_MS } from "../limits.ts";
import { askIfRunning, findLogs } from "./stored.ts";
import { commandUser } from "./user.ts";

export interface CommandDesk extends Desk {
  data: string;
}

export async function withDesk<Result>(path: string, job: (desk: CommandDesk) => Promise<Result>): Promise<Result> {
  const { data, location } = await placeOf(path);
  const hasUpstream = Boolean((await readPlace(path)).config.upstream);
  const who = commandUser();
  await askIfRunning(data, "seal");
  return withStore(location, (store) => {
    const packs = new Packs(store);
    const look: Desk["look"] = (log, take) => lookAt(store, packs, log, undefined, take);
    return job({ store, data, hasUpstream, who, utcMs: Date.now, look });
  });
}

/** `name` is a world or device, or @ and a tag. */
export async function findTargets(store: Store, name: string, entities: string[] = []): Promise<Target[]> {
  if (!name.startsWith("@")) {
    const [{ device: log }] = await store.logs(name).then((logs) => (logs.length ? logs : findLogs(store, name)));
    return (entities.length ? entities : [""]).map((entity) => ({ log, entity }));
  }
  if (entities.length) throw new UsageError("A tag names its own entities. Leave out --entity.");
  const members = await tagged(store, name.slice(1));
  if (members.length) return members;
  const known = [...new Set((await readTags(store)).map(({ tag }) => `@${tag}`))];
  throw new OrixError(`Nothing has the tag ${name}. ${suggest(name, known, 'Give it with "orix device tag".')}`);
}

/** Gives the sheets once `isDone`, or as they are after `waitMs`. A server that is stopped is not waited for. */
export async function follow(
  desk: CommandDesk,
  targets: Target[],
  waitMs: number,
  isDone: (sheet: Sheet) => boolean,
): Promise<Sheet[]> {
  const isRunning = await askIfRunning(desk.data, "deliver");
  for (const endMs = Date.now() + (isRunning ? waitMs : 0); ; await sleep(DELIVERY_POLL_MS)) {
    const sheets = await readSheets(desk, targets);
    if (sheets.every(isDone) || Date.now() >= endMs) return sheets;
  }
}
