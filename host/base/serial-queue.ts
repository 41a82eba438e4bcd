/** Runs jobs one at a time, in the order given. One that fails does not stop the next. */
export class SerialQueue {
  private last: Promise<unknown> = Promise.resolve();

  run<Result>(job: () => Result | Promise<Result>): Promise<Result> {
    const result = this.last.then(job);
    this.last = result.catch(() => {});
    return result;
  }

  /** Resolves once the jobs given so far have ended. */
  async idle(): Promise<void> {
    await this.last;
  }
}
