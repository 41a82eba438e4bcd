import type { GroupKeys } from "../../airlock/groups.ts";
import type { Schema } from "../../axion/schema.ts";
import { OrixError } from "../../base/errors.ts";
import { groupsOf } from "../../world/encrypted.ts";
import { prescan } from "../export/prescan.ts";
import { faultInFile, LogFault } from "../fault.ts";
import { replayFile } from "../file/replay-file.ts";
import { Scan } from "../file/scan.ts";
import { openLogFile } from "./files.ts";
import { startSandbox } from "./sandbox.ts";
import type { RowOptions } from "./worker.ts";

export type ExportOptions = Partial<Pick<RowOptions, "format" | "derived">> & {
  /** Decrypts `@encrypted` fields with the keys in the vault. */
  decrypt?: boolean;
};

async function keysFor(schemas: Schema[]): Promise<GroupKeys> {
  const groups = groupsOf(...schemas);
  const keys = await (await import("../../airlock/keys.ts")).heldGroupKeys(groups);
  if (groups.length === 0 || groups.some((group) => keys.get(group)!.length > 0)) return keys;
  throw new OrixError(
    `Your vault has no key for ${JSON.stringify(groups)}. Its holder can send one with "orix airlock share".`,
  );
}

/**
 * Yields the text of a log's readings, piece by piece. The chain is checked first and each frame as it is replayed,
 * but not whose signature it is: that takes `verify`.
 */
export async function* exportLog(path: string, options: ExportOptions = {}): AsyncGenerator<string> {
  const sandbox = startSandbox<RowOptions, string>(options.decrypt ? "decryptedRows" : "rows");
  try {
    const file = openLogFile(path);
    const { spans, ...layout } = prescan(file);
    const { format = "csv", derived = false } = options;
    const groupKeys = options.decrypt ? await keysFor(layout.schemas) : undefined;
    yield* replayFile(new Scan(file), sandbox.runner, { ...layout, format, derived, groupKeys }, spans);
  } catch (error) {
    throw error instanceof LogFault ? faultInFile(path, error) : error;
  } finally {
    sandbox.close();
  }
}
