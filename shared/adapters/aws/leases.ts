import type { Clock } from "../../ports/clock.ts";
import type { Ids } from "../../ports/ids.ts";
import { HEARTBEAT_MS, type Leases } from "../../ports/leases.ts";
import { SECOND } from "../../values/duration.ts";

/** For clocks that differ, and for a write that was on its way when the function was killed. */
const GRACE_MS = 10 * SECOND;

/** Lambda kills an invocation at its timeout, so from then on its lease is certainly free. */
export function timedLeases(clock: Clock, ids: Ids): Leases {
  return {
    begin: (timeLeftMs) => ({ id: ids.random(8), until: clock.now() + Math.ceil(timeLeftMs) + GRACE_MS }),
    isLive: (lease) => clock.now() < lease.until,
    end: () => {},
    onHeartbeat(beat) {
      const timer = setInterval(beat, HEARTBEAT_MS);
      return () => clearInterval(timer);
    },
  };
}
