import { SECOND } from "../values/duration.ts";

/** Most runs have ended before their first heartbeat, and so pay for none. */
export const HEARTBEAT_MS = 10 * SECOND;

/** A worker's claim on a record, stored in that record. */
export interface Lease {
  id: string;
  until: number;
  /** When its holder was last known to live. Only a lease with a heartbeat has it, and may be cut short. */
  seenAt?: number;
}

/** Tells whether the holder of a lease can still be at work: by the clock on Lambda, exactly on one machine. */
export interface Leases {
  /** A lease that outlasts an invocation with `timeLeftMs` to go. */
  begin(timeLeftMs: number): Lease;
  isLive(lease: Lease): boolean;
  end(lease: Lease): void;
  /** Set where a holder can die unnoticed. Calls `beat` every `HEARTBEAT_MS`, until what it returns is called. */
  onHeartbeat?: ((beat: () => void) => () => void) | undefined;
}
