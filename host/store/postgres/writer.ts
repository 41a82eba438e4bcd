// A process's commits, which all go through the one session that holds its locks.
// Each notes its number in `outcomes`, so that one whose answer was lost can be looked up. A transaction's id would not
// do: after a crash, PostgreSQL may give it out again.

import { setTimeout as sleep } from "node:timers/promises";
import type pg from "pg";
import { type CommitOptions, type Session, UnknownOutcome, type Write, write } from "../driver.ts";
import { CONNECT_MS, OUTCOME_KEPT_DAYS, OUTCOME_TRIES, OUTCOME_WAIT_MS } from "../limits.ts";
import { refuseNewer } from "../migrations/migration.ts";
import { CHANNEL } from "../signals.ts";
import { decodeText } from "./dialect.ts";
import { outcomesTable, readFormat } from "./schema.ts";
import { PostgresSession } from "./session.ts";

const SAVE_OUTCOME = "values (?, ?, now()) on conflict (session) do update set commits = ?, made = now()";
const EXPIRED = `made < now() - interval '${OUTCOME_KEPT_DAYS} days'`;
const END = `select pg_terminate_backend(pid, ${CONNECT_MS}) as "isEnded" from pg_stat_activity
  where application_name = ?`;

interface Attempt {
  session: string;
  number: number;
}

export class Writer {
  onSignal = (_payload: string): void => {};
  private readonly settings: pg.ClientConfig;
  private readonly format: number;
  private readonly outcomes: string;
  private current: PostgresSession | undefined;
  private opening: Promise<PostgresSession> | undefined;
  private admit: ((session: Session) => Promise<void>) | undefined;
  private commits = 0;
  private isClosed = false;
  private readonly unknownOutcomes = new WeakMap<object, Attempt>();

  constructor(settings: pg.ClientConfig, format: number) {
    this.settings = settings;
    this.format = format;
    this.outcomes = outcomesTable(format);
  }

  private async enter(session: PostgresSession): Promise<void> {
    if (!this.admit) return;
    session.client.on("notification", ({ payload }) => this.onSignal(decodeText(payload!)));
    await session.query(`listen ${CHANNEL}`);
    await this.admit(session);
  }

  private async open(): Promise<PostgresSession> {
    if (this.isClosed) throw new Error("the store is closed");
    const session = new PostgresSession(this.settings);
    try {
      await session.connect();
      refuseNewer("The database", await readFormat(session), this.format);
      // The database may not have noticed that the last one is lost, and could yet commit what that had sent.
      const ended = await session.query<{ isEnded: boolean }>(END, this.current?.id ?? "orix none");
      if (ended.some(({ isEnded }) => !isEnded)) throw new Error("the last connection to the database has yet to end");
      await this.enter(session);
    } catch (error) {
      await session.close();
      throw error;
    }
    this.current = session;
    return session;
  }

  async session(): Promise<PostgresSession> {
    if (this.current?.isOpen) return this.current;
    this.opening ??= this.open().finally(() => {
      this.opening = undefined;
    });
    return this.opening;
  }

  async join(admit: (session: Session) => Promise<void>): Promise<void> {
    const session = await this.session();
    this.admit = admit;
    await this.enter(session).catch(async (error) => {
      await session.close();
      throw error;
    });
  }

  private async wasCommitted({ session, number }: Attempt): Promise<boolean> {
    const { query } = await this.session();
    return (
      (await query(`select 1 from ${this.outcomes} where session = ? and commits = ?`, session, number)).length > 0
    );
  }

  private async resolveOutcome(attempt: Attempt, cause: Error, key: object | undefined): Promise<void> {
    for (let tries = 0; tries < OUTCOME_TRIES && !this.isClosed; tries++) {
      const isCommitted = await this.wasCommitted(attempt).catch(() => sleep(OUTCOME_WAIT_MS));
      if (isCommitted) return;
      if (isCommitted === false) throw cause;
    }
    if (key) this.unknownOutcomes.set(key, attempt);
    throw new UnknownOutcome(
      `The database was lost amid a commit (${cause.message}). Once it is back, check whether the change was made.`,
    );
  }

  /** One at a time. */
  async commit(writes: Write[], { key, term }: CommitOptions): Promise<void> {
    const unknown = key && this.unknownOutcomes.get(key);
    if (unknown && (await this.wasCommitted(unknown))) return;
    const session = await this.session();
    if (term !== undefined && term !== session.id) throw new Error("this hub has lost its shards");
    const number = ++this.commits;
    try {
      await session.run([write(`insert into ${this.outcomes} ${SAVE_OUTCOME}`, session.id, number, number), ...writes]);
    } catch (error) {
      // A session that still answers has refused the commit.
      await session.query("select 1").catch(() => session.abandon());
      if (session.isOpen) throw error;
      await this.resolveOutcome({ session: session.id, number }, error as Error, key);
    }
  }

  async close(): Promise<void> {
    this.isClosed = true;
    await this.opening?.catch(() => {});
    const forget = `delete from ${this.outcomes} where session = ? or ${EXPIRED}`;
    if (this.commits) await this.current?.query(forget, this.current.id).catch(() => {});
    await this.current?.close();
  }
}
