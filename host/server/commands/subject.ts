// The log that a question about history names: a file, or a world or device in a server's store.
// What a store needs is loaded only for a store, so that a file can be read without the SQLite addon.

import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { OrixError, UsageError } from "../../base/errors.ts";
import { orixHome } from "../../base/home.ts";
import { type History, type HistoryOptions, openHistory } from "../../history/history.ts";
import type { Report, ReportQuery } from "../../history/report/report.ts";
import { withStore } from "../../store/open.ts";

export interface Subject {
  /** An .orix file, or a server's configuration. */
  path: string;
  /** With a configuration: the world or device, if it has several, and perhaps one of its earlier logs. */
  name?: string;
  serial?: number;
}

export function isConfiguration(path: string): boolean {
  return /\.ya?ml$/i.test(path);
}

function isStored({ path, name, serial }: Subject): boolean {
  if (!isConfiguration(path) && (name ?? serial) !== undefined) {
    throw new UsageError(
      `${path} holds one log, so "${name ?? "--serial"}" has no place. For an entity, use --entity.`,
    );
  }
  return isConfiguration(path);
}

/** Gives `job` the subject as a file, which for a store is an archive that lasts only for the call. */
async function withFile<Result>(subject: Subject, job: (path: string) => Promise<Result>): Promise<Result> {
  if (!isStored(subject)) return job(subject.path);
  const { archiveWorld } = await import("./stored.ts");
  const folder = await mkdtemp(join(tmpdir(), "orix-"));
  try {
    await archiveWorld(subject.path, subject.name, join(folder, "log.orix"), { serial: subject.serial });
    return await job(join(folder, "log.orix"));
  } finally {
    await rm(folder, { recursive: true });
  }
}

async function ask<Result>(
  from: Parameters<typeof openHistory>[0],
  job: (history: History) => Promise<Result>,
  options?: HistoryOptions,
): Promise<Result> {
  const history = await openHistory(from, options);
  return job(history).finally(history.close);
}

export async function withHistory<Result>(
  subject: Subject,
  job: (history: History) => Promise<Result>,
): Promise<Result> {
  if (!isStored(subject)) return ask(subject.path, job, { cacheFolder: join(orixHome(), "surveys") });
  const [{ historyOrigin }, { placeOf }] = await Promise.all([import("./stored.ts"), import("../config/place.ts")]);
  const { data, location } = await placeOf(subject.path);
  return withStore(location, async (store) => ask(await historyOrigin(store, data, subject.name, subject.serial), job));
}

export interface PrintOptions extends Omit<ReportQuery, "verification" | "isSignedNow"> {
  /** The verifier keys to trust. By default, the user's own. */
  keys?: string[];
  out?: string;
}

/** Verifies the subject, and makes its report from the very frames that were verified. */
export async function printReport(
  subject: Subject,
  { out, keys, ...query }: PrintOptions,
): Promise<Report & { html: string }> {
  const [{ refuseOverwrite }, { verify }] = await Promise.all([
    import("../../log/node/run.ts"),
    import("../../log/node/verify.ts"),
  ]);
  if (out !== undefined) refuseOverwrite(subject.path, out);
  const report = await withFile(subject, async (file) => {
    const verification = await verify(file, { keys });
    return ask(file, (history) => history.report({ ...query, verification, isSignedNow: isStored(subject) }));
  });
  if (out === undefined) return report;
  await writeFile(out, report.html).catch((error: Error) => {
    const cause = error.message.replace(/,.*/s, "");
    throw new OrixError(`${out} cannot be written (${cause}). Name a file in a folder with room for it.`);
  });
  return report;
}
