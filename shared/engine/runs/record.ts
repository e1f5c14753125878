import type { RunStatus } from "../../api/resources.ts";
import type { Key } from "../../ports/table.ts";
import { totalOf } from "../../rules/tally.ts";
import { digest } from "../../values/digest.ts";
import { Refusal } from "../../values/refusal.ts";
import type { Automation } from "../automations/record.ts";
import type { Core, Host } from "../host.ts";
import { Records, type Saved, type Stored } from "../store/records.ts";
import { agendaOf } from "./next.ts";
import { endOf, hasMoreThanItsRow, leaseOf, originOf, placeIn, type Run, waitsByDesign } from "./run.ts";
import { type RunEvent, transition } from "./state.ts";

/** In the `status` index: the dead-lettered runs of all automations. */
export const DEAD_LETTERS = "dead-letters";

/** Only the statuses that people look for are indexed, so a healthy run pays nothing for it. */
export const INDEXED_STATUSES: readonly RunStatus[] = ["held", "failure", "partial_failure", "canceled"];

/** Why a run is in the `attention` index. `unlisted` is an unresolved listing that found no files, for failing. */
export type Trouble = "unresolved" | "unlisted" | "retrying" | "stuck";

export const runs = new Records<Run>((run, { clock, settings }) => {
  const { incarnation, order, label, state } = run;
  const isListed = run.source.type !== "notice";
  const status = statusOf(run);
  const indexed = isListed && INDEXED_STATUSES.includes(status) ? statusPartition(incarnation, status) : undefined;
  const byStatus = state.phase === "dead_letter" ? DEAD_LETTERS : indexed;
  const trouble = isListed ? troubleOf(run) : undefined;
  const { at } = agendaOf(run, clock.now(), settings) ?? {};
  // A chain that is one row leaves by the table's own expiry, which is free. Any other is woken to clear up.
  const isOneRow = run.retryNumber === 0 && !hasMoreThanItsRow(run) && run.unmarked === undefined;
  return {
    ...(state.phase === "settled" && isOneRow && !run.outbox ? { expiresAt: at } : { wakeAt: at }),
    list: { partition: listPartition(incarnation, isListed ? "runs" : "notices"), sort: order },
    status: byStatus === undefined ? undefined : { partition: byStatus, sort: order },
    label: label === undefined ? undefined : { partition: labelPartition(incarnation, folded(label)), sort: order },
    attention: trouble && { partition: troublePartition(incarnation, trouble), sort: troubleSort(run) },
  };
});

export function statusOf(run: Run): RunStatus {
  const held = placeIn(run, "held");
  if (held && !held.granted) return "held";
  const isWaiting = (run.state.phase === "waiting" || run.state.phase === "in_line") && waitsByDesign(run);
  return endOf(run)?.status ?? (isWaiting ? "waiting" : run.workers.begun ? "running" : "queued");
}

function troubleOf(run: Run): Trouble | undefined {
  const { state, plan, lineage } = run;
  if (state.phase === "dead_letter") return "stuck";
  if (state.phase === "awaiting_retry") return "retrying";
  if (state.phase === "unresolved") {
    const foundNothing = run.source.type === "listing" && plan.planning && lineage?.basis === undefined;
    return foundNothing ? "unlisted" : "unresolved";
  }
  // A retry that has got as far as a wait has left its error behind.
  const hasFailed =
    (lineage?.retry?.ofFailure && !waitsByDesign(run)) || plan.firstFailure || totalOf(plan.tally, "retrying") > 0;
  return hasFailed && !endOf(run) ? "retrying" : undefined;
}

/** A worker that is still alive has its lease. */
export function isInHand({ leases }: Pick<Host, "leases">, run: Run): boolean {
  const lease = leaseOf(run);
  return lease !== undefined && leases.isLive(lease);
}

/** Applies an event to the run as it is stored, and sends the wake-up that it then needs. */
export function changeRun(core: Core, key: Key, event: RunEvent, known?: Stored<Run>): Promise<Saved<Run>> {
  return runs.updateAndWake(core, key, (run) => run && transition(run, event, core.clock.now()), known);
}

/** The newest run of the chain that `run` belongs to. One whose retry is still to be stored stands in for it. */
export async function newestOf(core: Core, run: Stored<Run>): Promise<Stored<Run>> {
  if (run.value.state.phase !== "retried") return run;
  const [newest] = await runs.query(core, run.key.partition, { descending: true, limit: 1 });
  return newest ?? run;
}

export function runKey({ incarnation, chain, retryNumber }: Pick<Run, "incarnation" | "chain" | "retryNumber">): Key {
  return { partition: `run#${incarnation}#${chain}`, sort: String(retryNumber).padStart(5, "0") };
}

export async function findRun(core: Core, { incarnation }: Automation, name: string): Promise<Stored<Run> | null> {
  const [, chain, number = 0] = /^([0-9a-z]{1,32})(?:-([1-9]\d{0,4}))?$/.exec(name) ?? [];
  const stored = chain ? await runs.get(core, runKey({ incarnation, chain, retryNumber: Number(number) })) : null;
  return stored?.value.state.phase === "expired" ? null : stored;
}

export async function requireRun(core: Core, automation: Automation, name: string): Promise<Stored<Run>> {
  const stored = await findRun(core, automation, name);
  if (stored) return stored;
  throw new Refusal("not_found", `${automation.id} has no run ${JSON.stringify(name)}.`);
}

export function orderNow({ clock, ids }: Core): string {
  return clock.now().toString(36).padStart(9, "0") + ids.sequence();
}

/** `order` itself, unless it would sort ahead of `last`, as it can when clocks differ or have been set back. */
export function orderAfter(last: string | undefined, order: string): string {
  if (last === undefined || order > last) return order;
  return (Number.parseInt(last.slice(0, 9), 36) + 1).toString(36).padStart(9, "0") + order.slice(9);
}

export function listPartition(incarnation: string, list: "runs" | "notices"): string {
  return `${list}#${incarnation}`;
}

export function statusPartition(incarnation: string, status: RunStatus): string {
  return `${status}#${incarnation}`;
}

/** Where the runs with that label are, in any case. A run stored in format 1 stands under its label's own spelling. */
export function labelPartitions(incarnation: string, label: string): string[] {
  const spellings = new Set([folded(label), label, label.trim(), label.trim().toUpperCase()]);
  return [...spellings].map((spelling) => labelPartition(incarnation, spelling));
}

function folded(label: string): string {
  return label.trim().normalize().toLowerCase();
}

function labelPartition(incarnation: string, label: string): string {
  return `${incarnation}#${digest([label])}`;
}

export function troublePartition(incarnation: string, trouble: Trouble): string {
  return `${trouble}#${incarnation}`;
}

export function unresolvedPartitions(incarnation: string): string[] {
  return [troublePartition(incarnation, "unresolved"), troublePartition(incarnation, "unlisted")];
}

/** Chains stand in the order in which their events arrived. */
function troubleSort(run: Run): string {
  return `${originOf(run)}#${runKey(run).sort}`;
}
