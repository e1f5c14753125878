import type { Clock } from "../../ports/clock.ts";
import type { Ids } from "../../ports/ids.ts";
import type { Lease, Leases } from "../../ports/leases.ts";
import { MINUTE } from "../../values/duration.ts";

/** When the sweeper next looks at the record. The lease itself lives exactly as long as its holder. */
const NOMINAL_MS = 15 * MINUTE;

/** One process has the data folder to itself, so a lease that it does not hold is dead. */
export class ProcessLeases implements Leases {
  private readonly held = new Set<string>();

  constructor(
    private readonly clock: Clock,
    private readonly ids: Ids,
  ) {}

  begin(timeLeftMs: number): Lease {
    const lease = { id: this.ids.random(12), until: this.clock.now() + Math.min(timeLeftMs, NOMINAL_MS) };
    this.held.add(lease.id);
    return lease;
  }

  isLive(lease: Lease): boolean {
    return this.held.has(lease.id);
  }

  end(lease: Lease): void {
    this.held.delete(lease.id);
  }
}
