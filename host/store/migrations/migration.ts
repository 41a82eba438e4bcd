// Schema migrations. A store's format is the number of migrations that it has had, and each runs on both databases.

import { OrixError } from "../../base/errors.ts";

/**
 * Statements in the shared dialect. In `create table` and `alter table … add column`, the types are `integer` (64 bits),
 * `text`, `blob`, and `serial` for a numbered key. Once released, a migration never changes.
 */
export type Migration = string[];

export function refuseNewer(place: string, format: number, known: number): void {
  if (format <= known) return;
  throw new OrixError(`${place} is a store of format ${format}, and this orix reads up to ${known}. Upgrade orix.`);
}

/** The store is still whole, in its older format. */
export class MigrationFailed extends OrixError {}

export function migrationFailed(place: string, format: number, cause: string, remedy: string): OrixError {
  return new MigrationFailed(
    `${place} cannot be migrated from format ${format}, and is unchanged: ${cause}. ${remedy}`,
  );
}

export function usedByOlder(place: string, format: number): OrixError {
  const remedy = "Stop each server that runs on it, and start it again with this orix.";
  return migrationFailed(place, format, "an older orix is using it", remedy);
}
