import { START, type Timeline } from "./timeline.ts";

/** All that happens, in order. */
export class Trace {
  length = 0;

  constructor(
    private readonly timeline: Timeline,
    private readonly print?: (line: string) => void,
  ) {}

  /** `detail` is only worked out when the trace is printed. */
  add(actor: number, what: string, detail?: () => string): void {
    const elapsed = this.timeline.now() - START;
    this.length += 1;
    this.print?.(`${(elapsed / 1000).toFixed(3)} #${actor} ${what} ${detail?.() ?? ""}`);
  }
}
