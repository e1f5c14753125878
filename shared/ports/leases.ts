/** A worker's claim on a record, stored in that record. */
export interface Lease {
  id: string;
  until: number;
}

/** Tells whether the holder of a lease can still be at work: by the clock on Lambda, exactly on one machine. */
export interface Leases {
  /** A lease that outlasts an invocation with `timeLeftMs` to go. */
  begin(timeLeftMs: number): Lease;
  isLive(lease: Lease): boolean;
  end(lease: Lease): void;
}
