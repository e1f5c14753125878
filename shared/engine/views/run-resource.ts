import type { RunResource } from "../../api/resources.ts";
import { awaited, countsOf } from "../../rules/tally.ts";
import { headsOf, membersOf } from "../admission/line.ts";
import { orderLine } from "../admission/order.ts";
import type { Core } from "../host.ts";
import { statusOf } from "../runs/record.ts";
import { endOf, isOpenFailure, mayHaveHalfDoneFiles, placeIn, type Run, runId } from "../runs/run.ts";
import { sideBySide } from "../side-by-side.ts";
import { isoTime, isoTimeOrNull } from "./time.ts";

export async function runResourcesOf(core: Core, found: Run[]): Promise<RunResource[]> {
  const queued = new Map(
    found.flatMap((run) => (keyAwaitedBy(run) ? [[keyAwaitedBy(run) as string, run] as const] : [])),
  );
  const holders = await sideBySide([...queued], async ([key, run]) => {
    const head = await headsOf().get(core, orderLine(core, run, key).head);
    const [holder] = await membersOf(core, head?.value.holders ?? []);
    return [key, holder?.run] as const;
  });
  const byKey = new Map(holders);
  return found.map((run) => runResourceOf(run, byKey.get(keyAwaitedBy(run) ?? "")));
}

export function runResourceOf(run: Run, holder?: Run): RunResource {
  const { chain, retryNumber, state, plan } = run;
  const resolution = state.phase === "settled" ? state.resolution : undefined;
  return {
    id: runId(run),
    label: run.label ?? null,
    status: statusOf(run),
    version: run.version ?? null,
    corrected: run.lineage?.correction?.retryNumber === retryNumber,
    retryNumber,
    retryOf: retryNumber > 0 ? runId({ chain, retryNumber: retryNumber - 1 }) : null,
    retriedBy: state.phase === "retried" ? runId({ chain, retryNumber: retryNumber + 1 }) : null,
    retryAt: isoTimeOrNull("retryAt" in state ? state.retryAt : null),
    createdAt: isoTime(run.createdAt),
    finishedAt: isoTimeOrNull(endOf(run)?.at),
    waitingUntil: isoTimeOrNull(state.phase === "waiting" ? state.until : null),
    waitsFor: state.phase === "waiting" ? waitsFor(run) : null,
    behind: holder && holder.chain !== chain ? runId(holder) : null,
    deadLettered: state.phase === "dead_letter",
    unresolved: state.phase === "unresolved",
    needsPerson: state.phase === "unresolved" && plan.needsPerson === "unrepeatable",
    keepsFiles: isOpenFailure(run) && mayHaveHalfDoneFiles(run),
    resolution: resolution ? { by: resolution.by, at: isoTime(resolution.at), run: resolution.run ?? null } : null,
    error: plan.error ?? null,
    firstFailure: plan.firstFailure ?? null,
    counts: countsOf(plan.tally),
  };
}

function keyAwaitedBy(run: Run): string | undefined {
  const place = placeIn(run, "order");
  return place?.granted || endOf(run) ? undefined : place?.name;
}

function waitsFor(run: Run): RunResource["waitsFor"] {
  return placeIn(run, "rate") ? { what: "rate", step: null } : (awaited(run.plan.tally) ?? null);
}
