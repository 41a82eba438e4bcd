// The process that follower.ts starts. It fills the tables of the worlds that it is told of, and ends at any failure.

import { statSync } from "node:fs";
import { openStore, type StoreLocation } from "../../store/open.ts";
import { CURSORS_MAX } from "../query/limits.ts";
import { storeListing } from "./logs.ts";
import { Filler } from "./runner.ts";
import { openTables, tablesOf, worldsIn } from "./tables/location.ts";
import { type Fault, faultsIn } from "./tables/tables.ts";

export interface Round {
  data: string;
  location: StoreLocation;
  worlds: string[];
  /** It then looks at every other world too. */
  isSweep: boolean;
}

/** With neither, the tables' file has been removed, and another process must begin anew. */
export type Report = { faults?: Fault[]; failure?: string };

async function start({ data, location }: Round): Promise<(round: Round) => Promise<Report>> {
  const place = tablesOf(data, location);
  const [store, tables] = [await openStore(location), await openTables(place)];
  const filler = new Filler(tables, storeListing(store), CURSORS_MAX);
  const fileNow = (): unknown => "path" in place && statSync(place.path, { throwIfNoEntry: false })?.ino;
  const file = fileNow();
  return async ({ worlds, isSweep }) => {
    if (fileNow() !== file) return {};
    await filler.fill(worlds);
    if (isSweep) await filler.fill(await worldsIn(store, tables), true);
    return { faults: isSweep ? await faultsIn(tables) : [] };
  };
}

let started: ReturnType<typeof start> | undefined;
export async function follow(round: Round): Promise<Report> {
  started ??= start(round);
  return (await started)(round);
}

// A terminal's Ctrl-C reaches this process too, and it is the server that decides when to stop.
process.on("SIGINT", () => {});
