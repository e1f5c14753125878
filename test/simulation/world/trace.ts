import { START, type Timeline } from "./timeline.ts";

/** All that happens, in order. Two simulations with the same fingerprint went the same way. */
export class Trace {
  fingerprint = 0;
  length = 0;

  constructor(
    private readonly timeline: Timeline,
    private readonly print?: (line: string) => void,
  ) {}

  /** `detail` is only worked out when the trace is printed. */
  add(actor: number, what: string, detail?: () => string): void {
    const elapsed = this.timeline.now() - START;
    let hash = Math.imul(this.fingerprint ^ elapsed, 31) + actor;
    for (let index = 0; index < what.length; index++) hash = Math.imul(hash, 31) + what.charCodeAt(index);
    this.fingerprint = hash >>> 0;
    this.length += 1;
    this.print?.(`${(elapsed / 1000).toFixed(3)} #${actor} ${what} ${detail?.() ?? ""}`);
  }
}
