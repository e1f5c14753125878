/** Counts the work in flight, so that the manual clock and a shutdown can wait for its end. */
export class Activity {
  private count = 0;
  private readonly waiting: (() => void)[] = [];

  get isIdle(): boolean {
    return this.count === 0;
  }

  async track<Result>(work: () => Promise<Result>): Promise<Result> {
    this.count++;
    try {
      return await work();
    } finally {
      if (--this.count === 0) for (const resume of this.waiting.splice(0)) resume();
    }
  }

  async idle(): Promise<void> {
    while (!this.isIdle) await new Promise<void>((resume) => this.waiting.push(resume));
  }
}
