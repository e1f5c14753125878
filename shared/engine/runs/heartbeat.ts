import { HEARTBEAT_MS, type Lease } from "../../ports/leases.ts";
import type { Key } from "../../ports/table.ts";
import { SECOND } from "../../values/duration.ts";
import { reportFault } from "../faults.ts";
import type { Budget, Core, Host } from "../host.ts";
import { sideBySide } from "../side-by-side.ts";
import { wakeFor } from "../store/due.ts";
import { keysInHand } from "../store/sweep.ts";
import { runs } from "./record.ts";
import { leaseOf, type Run } from "./run.ts";

// Lambda tells nobody that a worker has died, and SQS hides its messages for longer than an invocation can last.
// So a worker shows in its runs' rows that it lives, and the sweeper cuts short the lease of one that has gone silent.

const SILENCE_MS = 2 * HEARTBEAT_MS;

/**
 * What is left of a lease that has been cut. The table may have been down, so silence alone proves nothing. The cut
 * shows that it is up, and a worker that lives has three more heartbeats in which to take its lease back.
 */
const NOTICE_MS = 3.5 * HEARTBEAT_MS;

/** Bounds what a sweep reads of a backlog. Those beyond it are woken when they fall due. */
const MOST_RECORDS = 3000;

/** Call it before the lease is first saved, and what it returns once the work is over. */
export function startHeartbeat(host: Host, key: Key, lease: Lease): (() => Promise<unknown>) | undefined {
  if (!host.leases.onHeartbeat) return undefined;
  lease.seenAt = host.clock.now();
  const beats: Promise<unknown>[] = [];
  const stop = host.leases.onHeartbeat(() => {
    // The worker's copy of the run holds this very object, so its own writes carry the new time too.
    lease.seenAt = host.clock.now();
    beats.push(renew(host, key, lease).catch((fault: unknown) => reportFault(host.telemetry, fault)));
  });
  return () => {
    stop();
    return Promise.all(beats);
  };
}

/** It changes the stored run, since the worker's copy may be halfway through a change. */
function renew(core: Core, key: Key, lease: Lease): Promise<unknown> {
  return runs.update(core, key, (run) => {
    const stored = run && leaseOf(run);
    if (!run || stored?.id !== lease.id) return undefined;
    return stored.seenAt === lease.seenAt && stored.until === lease.until ? undefined : withLease(run, lease);
  });
}

/** Gives notice to each worker that has gone silent, and wakes its run for when that is up. */
export async function reclaimRuns(core: Core, budget: Budget): Promise<void> {
  for await (const keys of keysInHand(core, MOST_RECORDS)) {
    const ofRuns = keys.filter(({ partition }) => partition.startsWith("run#"));
    await sideBySide(ofRuns, (key) => reclaim(core, key).catch((fault: unknown) => reportFault(core.telemetry, fault)));
    if (budget.isSpent()) return;
  }
}

async function reclaim(core: Core, key: Key): Promise<void> {
  const stored = await runs.get(core, key);
  const lease = stored && leaseOf(stored.value);
  const now = core.clock.now();
  if (!stored || lease?.seenAt === undefined || now - lease.seenAt < SILENCE_MS) return;
  const until = now + NOTICE_MS;
  if (lease.until > until) {
    const { written } = await runs.save(core, key, withLease(stored.value, { ...lease, until }), stored);
    if (!written) return;
  }
  // The extra second is for clocks that differ.
  await core.queue.send([wakeFor(key, NOTICE_MS + SECOND)]);
}

function withLease(run: Run, lease: Lease): Run {
  return { ...run, state: { phase: "running", lease } };
}
