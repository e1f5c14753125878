import type { Dispatcher } from "../../shared/adapters/local/dispatcher.ts";
import type { Timer, Timers } from "../../shared/adapters/local/timers.ts";

/** Housekeeping that runs at the earliest time asked for, never twice at once, and again if it fails. */
export class Chore {
  private timer: Timer | undefined;

  constructor(
    private readonly timers: Timers,
    private readonly dispatcher: Dispatcher,
    private readonly name: string,
    private readonly run: () => Promise<void>,
  ) {}

  runBy(time: number): void {
    if (this.timer && this.timer.time <= time) return;
    this.timer?.cancel();
    this.timer = this.timers.at(time, () => {
      this.timer = undefined;
      this.dispatcher.add({ id: `chore#${this.name}`, group: `chore#${this.name}`, run: this.run });
    });
  }
}
