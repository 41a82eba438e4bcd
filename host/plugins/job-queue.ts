import { Malformed } from "../base/cbor-reader.ts";
import { SerialQueue } from "../base/serial-queue.ts";
import type { OnNotice } from "../runtime/notice.ts";

/** A plugin's background jobs, run one at a time. A job's error becomes a notice, and no job starts after `stop`. */
export class JobQueue extends SerialQueue {
  isStopped = false;
  private readonly onNotice: OnNotice;
  private readonly cause: string;

  constructor(onNotice: OnNotice, cause: string) {
    super();
    this.onNotice = onNotice;
    this.cause = cause;
  }

  /** Resolves to undefined if the job fails or is dropped. `subject` is for the notice. */
  async add<Result>(subject: string, job: () => Result | Promise<Result>): Promise<Result | undefined> {
    try {
      return await this.run(() => (this.isStopped ? undefined : job()));
    } catch (error) {
      const kind = error instanceof Malformed ? "refusal" : "failure";
      this.onNotice({ kind, cause: this.cause, subject, reason: (error as Error).message });
      return undefined;
    }
  }

  stop(): Promise<void> {
    this.isStopped = true;
    return this.idle();
  }
}
