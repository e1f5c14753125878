import { EVENT_LEVELS, type EventFields, type EventName, type Telemetry } from "../../shared/ports/telemetry.ts";
import { SECOND } from "../../shared/values/duration.ts";
import { eventLine } from "./event-line.ts";
import { type Printer, type Span, toned } from "./printer.ts";

/** More than a person can read, and far less than would slow a terminal down. */
const LINES_A_SECOND = 30;

/** One line an event. A file or pipe gets every one; a terminal gets every error, and a count of what else it was spared. */
export class EventLog implements Telemetry {
  private waiting: Span[][] = [];
  private offered = 0;
  private readonly spared = new Map<EventName, number>();

  constructor(
    private readonly out: Printer,
    private readonly now: () => number = Date.now,
  ) {}

  emit(event: EventName, fields: EventFields): void {
    const level = EVENT_LEVELS[event];
    if (level === "debug" || (level !== "error" && this.out.output.isTTY && this.spare(event))) return;
    this.write(eventLine(event, fields));
  }

  flush(): void {
    if (this.waiting.length > 0) this.out.lines(this.waiting.splice(0));
  }

  /** Lines of one turn of the event loop share a write. */
  private write(spans: Span[]): void {
    const time = new Date(this.now());
    const stamp = this.out.output.isTTY ? time.toTimeString().slice(0, 8) : time.toISOString();
    if (this.waiting.push([toned("dim", `${stamp} `), ...spans]) === 1) setImmediate(() => this.flush());
  }

  private spare(event: EventName): boolean {
    if (this.offered++ === 0) setTimeout(() => this.endSecond(), SECOND).unref();
    if (this.offered <= LINES_A_SECOND) return false;
    this.spared.set(event, (this.spared.get(event) ?? 0) + 1);
    return true;
  }

  private endSecond(): void {
    const counts = [...this.spared].map(([event, count]) => `${count} ${event}`);
    if (counts.length > 0) this.write([toned("dim", `and ${counts.join(", ")}`)]);
    this.spared.clear();
    this.offered = 0;
  }
}
