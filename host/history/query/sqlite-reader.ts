// Runs a user's SQL on a file of query tables.

import { UsageError } from "../../base/errors.ts";
import { Database } from "../../store/sqlite.ts";
import { ONLY_READS, type RowReader } from "./answer.ts";

/** The file holds no world that its reader may not see. */
export function readSqlite(path: string): RowReader {
  return async ({ sql, parameters }, take) => {
    const statement = new Database(path, { readonly: true }).prepare(sql);
    if (!statement.reader || !statement.readonly) throw new UsageError(ONLY_READS);
    const columns = statement.columns().map(({ name }) => name);
    for (const cells of statement.raw().safeIntegers().iterate(parameters)) if (!take(cells as unknown[])) break;
    return columns;
  };
}
