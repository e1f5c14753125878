import type { Queue, Wake } from "../../ports/queue.ts";
import type { Dispatcher, Job } from "./dispatcher.ts";
import type { Timers } from "./timers.ts";

/** Lives in memory: it holds only wake-ups, and a start makes them again from the table. */
export class MemoryQueue implements Queue {
  private readonly delayed = new Set<string>();

  /** `deliver` rejects if the message must come again. */
  constructor(
    private readonly timers: Timers,
    private readonly dispatcher: Dispatcher,
    private readonly deliver: (body: string) => Promise<void>,
  ) {}

  async send(wakes: Wake[]): Promise<void> {
    for (const { key, group, delayMs } of wakes) {
      const body = JSON.stringify({ partition: key.partition, sort: key.sort });
      const job: Job = { id: body, group, run: () => this.deliver(body) };
      if (delayMs > 0) this.addAt(this.timers.clock.now() + delayMs, job);
      else this.dispatcher.add(job);
    }
  }

  /** A message is tried until it succeeds, so there are no dead letters but those that the table knows of. */
  async redrive(): Promise<number> {
    return 0;
  }

  private addAt(time: number, job: Job): void {
    const name = `${time}${job.id}`;
    if (this.delayed.has(name)) return;
    this.delayed.add(name);
    this.timers.at(time, () => {
      this.delayed.delete(name);
      this.dispatcher.add(job);
    });
  }
}
