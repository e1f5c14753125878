import type { Timers } from "../../shared/adapters/local/timers.ts";
import type { Clock } from "../../shared/ports/clock.ts";

/** Stands still until it is advanced. */
export class ManualClock implements Clock {
  private previous: Promise<unknown> = Promise.resolve();

  constructor(private time: number) {}

  now(): number {
    return this.time;
  }

  /**
   * Stops at each timer on the way, and goes on only when `settle` says that the work of that moment is done.
   * Advances that overlap take turns.
   */
  advance(ms: number, timers: Timers, settle: () => Promise<void>): Promise<void> {
    const done = this.previous.then(async () => {
      const end = this.time + ms;
      for (await settle(); timers.nextAt <= end; await settle()) {
        this.time = Math.max(this.time, timers.nextAt);
        timers.fire();
      }
      this.time = end;
    });
    this.previous = done.catch(() => {});
    return done;
  }
}
