// `orix query`, on a file or on a server's store, whether or not the server is running.

import type { QueryAnswer } from "../../history/answers.ts";
import { clearTables, tablesOf } from "../../history/projections/tables/location.ts";
import type { QueryRequest } from "../../history/query/job.ts";
import { queryFile, runQuery } from "../../history/query/query.ts";
import { callServer } from "../actions.ts";
import { existingLocationOf } from "../config/location.ts";
import { isServed } from "../folder.ts";
import { isConfiguration } from "./history.ts";

/** `path` is an .orix file or a configuration. */
export async function query(path: string, question: QueryRequest, rebuild = false): Promise<QueryAnswer> {
  if (!isConfiguration(path)) return queryFile(path, question);
  const { data, location } = await existingLocationOf(path);
  const isCurrent = isServed(data) && (await callServer(data, "fill")).isCurrent;
  if (rebuild) await clearTables(data, location);
  return runQuery({ from: isCurrent && !rebuild ? undefined : location, tables: tablesOf(data, location), question });
}
