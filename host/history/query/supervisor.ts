// The main thread of a query's process. Neither SQLite nor wasm can be interrupted from JavaScript, so they run in a
// second thread, and this one stays free to watch their time and memory, and to end the process.

import { OrixError } from "../../base/errors.ts";
import { startThread, WorkerFailure } from "../../base/worker.ts";
import { CHUNK_MS_MAX } from "../../log/limits.ts";
import type { QueryAnswer } from "../answers.ts";
import { tooLong } from "./answer.ts";
import type { QueryJob } from "./job.ts";
import { MEMORY_CHECK_MS, QUERY_BYTES_MAX, QUERY_MS_DEFAULT } from "./limits.ts";
import type { QueryApi } from "./worker.ts";

// An ordinary exit would wait for the thread.
process.on("exit", () => process.kill(process.pid, "SIGKILL"));

const isTimeout = (error: unknown): boolean => error instanceof WorkerFailure && error.kind === "timeout";

export async function supervise(job: QueryJob): Promise<QueryAnswer> {
  // A file's wasm is not trusted.
  const isFile = typeof job.from === "string";
  const thread = startThread<QueryApi>("history/query/worker.js", { timeoutMs: isFile ? CHUNK_MS_MAX : undefined });
  await thread.call("prepare", job).catch((error) => {
    if (isFile && isTimeout(error)) throw new OrixError("The log's pack does not finish a frame, and was stopped.");
    if (error instanceof OrixError) throw error;
    throw new OrixError(`The query tables cannot be made (${error}). Check the disk and the log, then give --rebuild.`);
  });
  const bytesMax = process.memoryUsage.rss() + QUERY_BYTES_MAX;
  const tooLarge = `The query was stopped at ${QUERY_BYTES_MAX / 2 ** 20} MiB of memory. Ask for less at a time.`;
  setInterval(() => process.memoryUsage.rss() > bytesMax && thread.close(new OrixError(tooLarge)), MEMORY_CHECK_MS);
  thread.timeoutMs = job.question.timeMs ?? QUERY_MS_DEFAULT;
  return thread.call("run").catch((error) => {
    throw isTimeout(error) ? new OrixError(tooLong(thread.timeoutMs)) : error;
  });
}
