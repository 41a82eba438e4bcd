// Whole copies of a store: a backup, which is always a SQLite file, and the move of such a file into PostgreSQL.

import { closeSync, existsSync, fsyncSync, mkdirSync, openSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { syncFolder } from "../../airlock/lock.ts";
import { OrixError } from "../../base/errors.ts";
import { clearTables } from "../../history/projections/tables/location.ts";
import { BACKUP_FACT } from "../../runtime/storage/metadata.ts";
import type { Counts } from "../../store/copy.ts";
import { saveFact } from "../../store/facts.ts";
import { dropKeys } from "../../store/keys.ts";
import { MIGRATIONS } from "../../store/migrations/all.ts";
import type { StoreLocation } from "../../store/open.ts";
import { connect, copyFile } from "../../store/sqlite/file.ts";
import { driverOf } from "../../store/sqlite.ts";
import { dropTokens } from "../../store/tokens.ts";
import { existingLocationOf, readLocation } from "../config/location.ts";
import { lockFolder, MOVED_FILE, STORE_FILE } from "../folder.ts";
import { query } from "./query.ts";

export interface MoveResult {
  from: string;
  to: string;
  tables: Counts;
}

async function copyStore(from: StoreLocation, path: string): Promise<void> {
  if ("path" in from) copyFile(from.path, path);
  else await (await import("../../store/copy.ts")).copyToSqlite(from, path);
  // A restore must not bring back a token that has since been revoked, and keys are the vault's to keep.
  // The copy is not migrated, so the orix that wrote the store can still restore it.
  const copy = driverOf(connect(path, MIGRATIONS), path);
  await copy.transaction([saveFact(BACKUP_FACT, Date.now()), ...dropTokens(), dropKeys()]).finally(copy.close);
  const file = openSync(path, "r+");
  fsyncSync(file);
  closeSync(file);
}

/** Makes a data folder that holds the store as it was at one instant, and that knows that it is a backup. */
export async function backUp(configPath: string, out: string): Promise<void> {
  const { location } = await existingLocationOf(configPath);
  if (existsSync(out)) throw new OrixError(`${out} exists. Name a new folder, so that no backup is overwritten.`);
  const draft = `${out.replace(/\/+$/, "")}.${process.pid}.part`;
  try {
    mkdirSync(draft, { recursive: true, mode: 0o700 });
    await copyStore(location, join(draft, STORE_FILE));
    syncFolder(draft);
    renameSync(draft, out);
    syncFolder(dirname(out));
  } catch (error) {
    rmSync(draft, { recursive: true, force: true });
    if (error instanceof OrixError) throw error;
    throw new OrixError(`${out} cannot be written (${(error as Error).message}). Name a place with room for it.`);
  }
}

/** If it is interrupted, it can be run again. The data folder's file is then set aside, so that it cannot fork the store. */
async function moveStore(configPath: string, backup?: string): Promise<MoveResult> {
  const { data, location } = await readLocation(configPath);
  if ("path" in location)
    throw new OrixError(`${configPath} has no "store". Add one: store: postgres://USER@HOST/DATABASE`);
  const from = join(backup ?? data, STORE_FILE);
  if (!existsSync(from)) {
    const isMoved = !backup && existsSync(join(data, MOVED_FILE));
    throw new OrixError(isMoved ? `${from} has been moved already.` : `${from} does not exist. Check the folder.`);
  }
  const unlock = lockFolder(data, 0);
  if (!unlock) throw new OrixError(`A server is using ${data}. Stop it first.`);
  try {
    const tables = await (await import("../../store/copy.ts")).copyToPostgres(from, location);
    await clearTables(data, { path: from });
    if (!backup) renameSync(from, join(data, MOVED_FILE));
    syncFolder(data);
    return { from, to: location.url, tables };
  } catch (error) {
    if (error instanceof OrixError) throw error;
    throw new OrixError(`The move did not finish (${(error as Error).message}). Nothing is lost: run it again.`);
  } finally {
    unlock();
  }
}

/** The query tables differ between the databases, so they are made again from the frames that have been checked. */
export async function move(configPath: string, backup?: string): Promise<MoveResult> {
  const moved = await moveStore(configPath, backup);
  await query(configPath, { sql: "select 1" }).catch(({ message }) => {
    throw new OrixError(`The store has been moved, and can be served, but its query tables have not: ${message}`);
  });
  return moved;
}
