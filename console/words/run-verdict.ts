import { RESOLUTIONS } from "../../shared/api/words.ts";
import type { Automation, Run, RunDetail } from "../api/resources.ts";
import { plural, total } from "./counts.ts";
import { hasFailed, LOOKS } from "./statuses.ts";
import { relative, upcoming } from "./time.ts";
import type { Verdict } from "./verdict.ts";

/** Null for a run that succeeded. */
export function runVerdict(run: RunDetail, automation: Automation, now: number): Verdict | null {
  if (run.status === "success") return null;
  const [headline, next] = hasFailed(run)
    ? [failed(run, now), afterFailure(run, automation, now)]
    : notFailed(run, automation, now);
  return {
    look: run.deadLettered ? LOOKS.failure : { ...LOOKS[run.status], ...(run.resolution && { tone: "quiet" }) },
    headline,
    why: run.error ?? run.firstFailure,
    next: resolving(run, now) ?? next,
  };
}

/** What a person has to do about it, or why nobody does. */
function resolving({ resolution, unresolved, overtakenBy, needsPerson }: RunDetail, now: number): string | undefined {
  if (resolution) return `Nothing: it was ${RESOLUTIONS[resolution.by]} ${relative(resolution.at, now)}.`;
  if (overtakenBy)
    return "A later event about the same thing has gone ahead. Dismiss this run, or force a retry that may undo that event.";
  if (needsPerson)
    return "A call that must not be repeated has failed. Check the other side, then retry or dismiss this run.";
  return unresolved ? "No retry is planned. Retry it once the cause is mended, or dismiss it." : undefined;
}

function failed({ counts, error, finishedAt }: Run, now: number): string {
  const what = error
    ? "Failed before its first step"
    : `${plural(counts.failure, "operation")} of ${total(counts).toLocaleString("en")} failed`;
  return finishedAt ? `${what}, ${relative(finishedAt, now)}` : what;
}

function afterFailure({ retriedBy, retryAt, retryNumber }: Run, { state }: Automation, now: number): string {
  if (retriedBy) return `Retry ${retryNumber + 1} took over from this run.`;
  if (!retryAt) return "No retry is planned.";
  if (state === "paused") return "Its retry waits while the automation is paused.";
  return `Retry ${retryNumber + 1} starts ${upcoming(retryAt, now)}. What succeeded is not done again.`;
}

function notFailed(run: Run, { state }: Automation, now: number): [headline: string, next: string] {
  if (run.status === "filtered") return ["The filter discarded this item", "No step runs."];
  if (run.status === "canceled") return ["Canceled", "No further step runs."];
  if (run.status === "superseded") return ["Superseded before it ran", "No step runs."];
  if (run.behind)
    return ["Queued behind an earlier event about the same thing", "It starts when that one is out of the way."];
  if (run.deadLettered) return ["This run kept crashing its workers", "It waits for a redrive."];
  if (state === "paused" || (state === "stopped" && run.status === "held")) {
    return [`Waiting while the automation is ${state}`, "It goes on when the automation resumes."];
  }
  if (run.waitsFor || run.waitingUntil) return waiting(run, now);
  if (run.status === "running") return ["Under way", `${plural(run.counts.pending, "operation")} to go.`];
  return ["Waiting for its turn", "It starts as soon as a worker takes it."];
}

function waiting({ waitsFor, waitingUntil }: Run, now: number): [headline: string, next: string] {
  const step = waitsFor?.step ? `Step ${waitsFor.step}` : "A step";
  const when = waitingUntil && upcoming(waitingUntil, now);
  const goesOn = when ? `It goes on ${when}.` : "It goes on when its turn comes.";
  switch (waitsFor?.what) {
    case "callback":
      return [
        `${step} is waiting for a callback`,
        `It goes on when that is answered.${when ? ` The time for it is up ${when}.` : ""}`,
      ];
    case "time":
      return [`${step} is waiting for its time`, goesOn];
    case "round":
      return [`${step} is waiting for its next round`, goesOn];
    case "rate":
      return ["Waiting for room under a rate limit", goesOn];
    default:
      return [`${step} is waiting for its next attempt`, goesOn];
  }
}
