import { MINUTE, SECOND } from "../../../shared/values/duration.ts";
import type { Surroundings } from "./surroundings.ts";

/** Calls `done` when the receiver has ended or crashed. */
export type Receiver<Message> = (message: Message, done: (succeeded: boolean) => void) => void;

const MAX_RECEIVES = 8;

/** Delivers in no particular order, again after a failure, and in the end to the dead letters. */
export class SimulatedQueue<Message> {
  readonly deadLetters: Message[] = [];

  constructor(
    private readonly world: Surroundings,
    private readonly receiver: Receiver<Message>,
    private readonly mayLose = true,
  ) {}

  send(message: Message, delayMs = 0): void {
    const { random, faults } = this.world;
    if (this.mayLose && faults.strikes("lost message")) return;
    const lateness = (): number => random.between(0, random.pick([50, 20 * SECOND, 15 * MINUTE]));
    this.deliver(message, delayMs + (faults.strikes("late message") ? lateness() : 0), 1);
    if (faults.strikes("doubled message")) this.deliver(message, delayMs + lateness(), 1);
  }

  redrive(): number {
    const messages = this.deadLetters.splice(0);
    for (const message of messages) this.send(message);
    return messages.length;
  }

  private deliver(message: Message, delayMs: number, receives: number): void {
    const { timeline, random } = this.world;
    timeline.after(delayMs + random.between(1, 30), () =>
      this.receiver(message, (succeeded) => {
        if (succeeded) return;
        if (receives === MAX_RECEIVES) this.deadLetters.push(message);
        else this.deliver(message, random.pick([SECOND, 30 * SECOND, 6 * MINUTE]), receives + 1);
      }),
    );
  }
}
