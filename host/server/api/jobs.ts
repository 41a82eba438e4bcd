import { HttpError } from "../../base/http-server.ts";
import { SerialQueue } from "../../base/serial-queue.ts";
import { JOBS_WAITING_MAX } from "./limits.ts";

/** Long work takes turns, each in a process of its own, so that it never has more than one core. */
export class Jobs {
  private readonly queue = new SerialQueue();
  private waiting = 0;

  run<Result>(job: () => Promise<Result>): Promise<Result> {
    if (this.waiting >= JOBS_WAITING_MAX)
      throw new HttpError(429, `${JOBS_WAITING_MAX} queries, checks or downloads are waiting. Try again.`);
    this.waiting++;
    return this.queue.run(job).finally(() => this.waiting--);
  }
}
