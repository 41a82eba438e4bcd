import type pg from "pg";
import { SerialQueue } from "../../base/serial-queue.ts";
import { type Driver, reportingDamage, StoreDamaged } from "../driver.ts";
import type { OpenOptions, PostgresLocation } from "../location.ts";
import { MIGRATIONS } from "../migrations/all.ts";
import { createStore, type Store } from "../store.ts";
import { Readers } from "./readers.ts";
import { beginSnapshot, migrate } from "./schema.ts";
import { PostgresSession } from "./session.ts";
import { refusalOf, settingsOf, storeSettingsOf } from "./settings.ts";
import { Writer } from "./writer.ts";

/** One connection. Unless `prepare` does otherwise, the store is brought to the current format. */
export async function openSession(
  location: PostgresLocation,
  prepare: (session: PostgresSession, url: string) => Promise<unknown> = migrate,
): Promise<PostgresSession> {
  const session = new PostgresSession(settingsOf(location));
  try {
    await session.connect();
    await prepare(session, location.url);
    return session;
  } catch (error) {
    session.abandon();
    throw refusalOf(location, error);
  }
}

/** The codes are data_corrupted and index_corrupted. */
function asDamage({ url }: PostgresLocation, error: unknown): unknown {
  const { code = "", message } = error as pg.DatabaseError;
  if (!["XX001", "XX002"].includes(code)) return error;
  return new StoreDamaged(`${url} is damaged: ${message}. Have the database repaired or restored, and start again.`);
}

function driverOf(settings: pg.ClientConfig, format: number): Driver {
  const readers = new Readers(settings);
  const writer = new Writer(settings, format);
  const commits = new SerialQueue();
  return {
    sharing: writer,
    query: readers.query,
    transaction: (writes, options = {}) => commits.run(() => writer.commit(writes, options)),
    close: async () => void (await Promise.all([writer.close(), readers.close()])),
  };
}

export async function openPostgres(location: PostgresLocation, options: OpenOptions): Promise<Store> {
  const { isSnapshot, migrations = MIGRATIONS } = options;
  const session = await openSession(location, (...to) => (isSnapshot ? beginSnapshot : migrate)(...to, migrations));
  const close = (): Promise<void> => session.close();
  if (isSnapshot) return createStore({ query: session.query, transaction: (writes) => session.run(writes), close });
  await close();
  const driver = driverOf(storeSettingsOf(location), migrations.length);
  return createStore(reportingDamage(driver, (error) => asDamage(location, error), options.onDamage));
}
