// Schema migrations. A store's format is the number of migrations that it has had, and each runs on both databases.

import { OrixError } from "../../base/errors.ts";
import type { Parameter } from "../driver.ts";

export type MigrationStatement = [sql: string, ...parameters: Parameter[]];

/**
 * SQL in the shared dialect, or a generator that yields statements and is given each one's rows. In `create table` and
 * `alter table … add column`, the types are `integer` (64 bits), `text`, `blob`, and `serial` for a numbered key.
 */
export type MigrationStep = string | (() => Generator<MigrationStatement, void, never>);

/** Once released, a migration never changes. */
export type Migration = MigrationStep[];

/** All that takes a store of this format to the last. The caller runs it in one transaction. */
export function* statementsFrom(format: number, migrations: Migration[]): Generator<MigrationStatement, void, never> {
  for (const step of migrations.slice(format).flat()) {
    if (typeof step === "string") yield [step];
    else yield* step();
  }
}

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
