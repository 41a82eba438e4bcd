import type { GroupKeys } from "../../airlock/groups.ts";
import type { Schema } from "../../axion/schema.ts";
import { OrixError } from "../../base/errors.ts";
import { groupsOf } from "../../world/encrypted.ts";
import type { RowOptions } from "../export/rows.ts";
import { faultInFile, LogFault } from "../fault.ts";
import { Scan } from "../file/scan.ts";
import { Sandbox } from "./sandbox.ts";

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
  const sandbox = new Sandbox<RowOptions, string>("rows");
  let scan: Scan | undefined;
  try {
    // A reading's time can depend on a clock input far after it, so one pass looks for those.
    scan = new Scan(path);
    for (const _chunk of scan.chunks());
    const { spans, bundles } = scan;
    scan = new Scan(path);
    const { format = "csv", derived = false } = options;
    const schemas = bundles.map(({ schema }) => schema);
    const groupKeys = options.decrypt ? await keysFor(schemas) : undefined;
    yield* sandbox.replay(scan, { schemas, spans, format, derived, groupKeys });
  } catch (error) {
    throw error instanceof LogFault ? faultInFile(path, error) : error;
  } finally {
    scan?.close();
    sandbox.close();
  }
}
