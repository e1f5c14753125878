import type { RunResource } from "../../api/resources.ts";
import { countsOf } from "../../rules/tally.ts";
import { type Run, runId } from "../runs/record.ts";
import { isoTime, isoTimeOrNull } from "./time.ts";

export function runResourceOf(run: Run): RunResource {
  const { chain, retryNumber } = run;
  return {
    id: runId(run),
    label: run.label ?? null,
    status: run.status,
    retryNumber,
    retryOf: retryNumber > 0 ? runId({ chain, retryNumber: retryNumber - 1 }) : null,
    retriedBy: run.retried ? runId({ chain, retryNumber: retryNumber + 1 }) : null,
    retryAt: isoTimeOrNull(run.retryAt),
    createdAt: isoTime(run.createdAt),
    finishedAt: isoTimeOrNull(run.finishedAt),
    waitingUntil: isoTimeOrNull(run.hold ? null : run.wakeAt),
    deadLettered: run.deadLettered ?? false,
    error: run.error ?? null,
    firstFailure: run.firstFailure ?? null,
    counts: countsOf(run.tally),
  };
}
