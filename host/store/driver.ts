// All that a database must give. Statements are written once, in SQL that SQLite and PostgreSQL share, with `?` for
// each parameter. Integers are within ±2^53 and come back as numbers.

import { OrixError } from "../base/errors.ts";

export type Parameter = string | number | Uint8Array | null;

/** One statement, run once for each row of parameters. */
export interface Write {
  sql: string;
  rows: Parameter[][];
}

export interface Sql {
  /** Sees only what is committed. */
  query<Row>(sql: string, ...parameters: Parameter[]): Promise<Row[]>;
}

/** One connection to a database that several servers may share. */
export interface Session extends Sql {
  readonly id: string;
  readonly isOpen: boolean;
  onClose(): void;
}

export interface Sharing {
  /** The session through which commits go. If the last was lost, this opens another. */
  session(): Promise<Session>;
  /** From now on signals are heard, and no session commits until `admit` has passed it. */
  join(admit: (session: Session) => Promise<void>): Promise<void>;
  onSignal(payload: string): void;
}

export interface CommitOptions {
  /** The same for each try of one commit. If a try whose outcome was unknown has succeeded, the next writes nothing. */
  key?: object;
  /** The id of the session under whose locks it was made. It fails on any other. */
  term?: string;
}

/** A commit that fails with any other error has left no trace. */
export class UnknownOutcome extends OrixError {}

/** The database has found its own pages corrupt, or a stored value fails its checksum. Trying again will not help. */
export class StoreDamaged extends OrixError {}

/** `isInHistory` says that a read of old frames or summaries found it, and no commit or other read. */
export type OnDamage = (error: StoreDamaged, isInHistory: boolean) => void;

export interface Driver extends Sql {
  /** In order, all or nothing, and on disk when it resolves. */
  transaction(writes: Write[], options?: CommitOptions): Promise<void>;
  close(): Promise<void>;
  sharing?: Sharing;
}

export function write(sql: string, ...parameters: Parameter[]): Write {
  return { sql, rows: [parameters] };
}

/** `translate` makes a StoreDamaged of each error by which the database says that it is corrupt. */
export function reportingDamage(driver: Driver, translate: (error: unknown) => unknown, onDamage?: OnDamage): Driver {
  function fail(cause: unknown, sql: string): never {
    const error = translate(cause);
    if (error instanceof StoreDamaged) onDamage?.(error, /\b(?:frames|bases|surveys)\b/.test(sql));
    throw error;
  }
  return {
    ...driver,
    query: <Row>(sql: string, ...parameters: Parameter[]) =>
      driver.query<Row>(sql, ...parameters).catch((error) => fail(error, sql)),
    transaction: (writes, options) => driver.transaction(writes, options).catch((error) => fail(error, "")),
  };
}
