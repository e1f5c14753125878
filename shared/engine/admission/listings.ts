import type { Key } from "../../ports/table.ts";
import { MINUTE, SECOND } from "../../values/duration.ts";
import type { Owned } from "../automations/record.ts";
import type { Core, Host } from "../host.ts";
import { runKey, runs } from "../runs/record.ts";
import { endOf, type Run } from "../runs/run.ts";
import { atOnce, type TriggerState, triggerKey, triggers } from "../scheduling/record.ts";
import type { Line } from "./line.ts";

/** Named files and retries wait here to make their listing, one at a time and never while the trigger makes its own. */
export function listingLine(
  host: Host,
  { automation, incarnation }: Owned,
): Line<{ busySince: number; askAt?: number }> {
  return {
    name: { automation, incarnation, line: "listing" },
    head: { partition: `line#${incarnation}`, sort: "listing" },
    rows: { partition: `listing#${incarnation}`, prefix: "" },
    async decide({ state, staying, waiting }) {
      const [first] = staying.length > 0 ? staying : await waiting(1);
      if (!first) return { holders: [] };
      const now = host.clock.now();
      if (staying.length > 0) return { holders: [first.ticket] };
      // It looks again, in case it does not live to tell the run.
      if (await takeTurn(host, first.run)) return { holders: [first.ticket], wakeAt: now + SECOND };
      const { busySince = now, askAt: planned = 0 } = state ?? {};
      const next = nextAskTime(busySince, now);
      // A look that is already planned stands, or each doubled message would keep a series of its own going.
      const askAt = planned > now ? Math.min(planned, next) : next;
      return { holders: [], state: { busySince, askAt }, wakeAt: askAt };
    },
  };
}

/** When to ask for a turn again. Most turns are over at once, but whoever has it may be waiting for a redrive. */
export function nextAskTime(waitingSince: number, now: number): number {
  return now + Math.min(Math.max(Math.round((now - waitingSince) / 2), SECOND / 10), 5 * MINUTE);
}

/** The runs among a trigger's `listings` that have not finished. */
export async function unfinishedListings(core: Core, state: TriggerState | undefined): Promise<Run[]> {
  const stored = await runs.getMany(core, state?.listings ?? []);
  return stored.flatMap((run) => (run && !endOf(run.value) ? [run.value] : []));
}

/** The trigger gives its own run a turn with its first files. If it was replaced before it stored the run, they are stale. */
export async function hasForfeitedTurn(core: Core, run: Run): Promise<boolean> {
  return isTheTriggers(run) && !isListed((await triggers.get(core, triggerKey(run.incarnation)))?.value, runKey(run));
}

/** Enters the run on the trigger's record, which the trigger writes too when it fires. So only one of them wins. */
async function takeTurn(host: Host, run: Run): Promise<boolean> {
  const { automation, incarnation } = run;
  const key = triggerKey(incarnation);
  for (let stored = await triggers.get(host, key); ; ) {
    const state = stored?.value;
    if (isListed(state, runKey(run))) return true;
    if (state?.lease && host.leases.isLive(state.lease)) return false;
    const others = await unfinishedListings(host, state);
    if (others.some((other) => other.plan.planning && (other.workers.begun || isTheTriggers(other)))) return false;

    const listings = [...others, run].map(runKey);
    // A trigger whose lease has run out may only have stalled, and must not go on with what it listed before.
    const fenced = state?.lease ? { ...atOnce(state), lease: undefined } : state;
    const saved = await triggers.save(host, key, { automation, incarnation, ...fenced, listings }, stored);
    if (saved.written) return true;
    stored = saved.current;
  }
}

function isTheTriggers({ source, retryNumber }: Run): boolean {
  return source.type === "listing" && retryNumber === 0;
}

function isListed(state: TriggerState | undefined, run: Key): boolean {
  return state?.listings?.some(({ partition, sort }) => partition === run.partition && sort === run.sort) ?? false;
}
