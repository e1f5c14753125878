import type { ErrorInfo, ErrorKind } from "../values/failure.ts";
import { afterDrop, STOP_POINTS, TRIAL_POINTS } from "./penalty.ts";

/** One failed firing is a blip and two may be. From the third in a row, the trigger is failing. */
export const FAILING_AFTER = 3;

export type AutomationState = "active" | "paused" | "stopped";

/** How an automation is doing. */
export interface Standing {
  state: AutomationState;
  since: number;
  points: number;
  /** Where the latest point came from. */
  blamed: "trigger" | "step" | null;
  /** Counts resumes. What was earned before one is void after it. */
  epoch: number;
  /** Firings in a row that failed. */
  failures: number;
  /** `step` is null if the trigger failed. */
  lastError: { kind: ErrorKind; message: string; at: number; step: string | null } | null;
}

export type Commander = "a person" | "a deployment";

export type Occurrence =
  /** With a penalised error. Other failures of a step leave the automation alone. */
  | { type: "step_failed"; step: string; error: ErrorInfo }
  | { type: "trigger_failed"; error: ErrorInfo; penalised: boolean }
  | { type: "trigger_answered"; found: "nothing" | "discarded" | "work" }
  /** A run that speaks for its poll or webhook request, or a retry, ended without a point. */
  | { type: "run_ended" }
  | { type: "trial_passed" }
  | { type: "paused" | "resumed"; by: Commander };

export function freshStanding(now: number): Standing {
  return { state: "active", since: now, points: 0, blamed: null, epoch: 0, failures: 0, lastError: null };
}

/** Returns `standing` itself if nothing changes, which is what keeps a healthy automation's record unwritten. */
export function nextStanding(standing: Standing, occurrence: Occurrence, now: number): Standing {
  switch (occurrence.type) {
    case "step_failed": {
      if (standing.points >= STOP_POINTS) return standing;
      return withPoint(withError(standing, occurrence.error, occurrence.step, now), "step", now);
    }
    case "trigger_failed": {
      const failed = { ...withError(standing, occurrence.error, null, now), failures: standing.failures + 1 };
      return occurrence.penalised ? withPoint(failed, "trigger", now) : failed;
    }
    case "trigger_answered": {
      const answered = standing.failures === 0 ? standing : withoutTriggerError(standing);
      // An empty answer proves that the source is back and says nothing of a destination. Work is judged by its run.
      const counts =
        occurrence.found === "discarded" || (occurrence.found === "nothing" && standing.blamed === "trigger");
      return counts ? withDrop(answered) : answered;
    }
    case "run_ended":
      return withDrop(standing);
    case "trial_passed":
      return standing.state === "stopped"
        ? { ...standing, state: "active", since: now, points: TRIAL_POINTS }
        : standing;
    case "paused":
      return standing.state === "paused" ? standing : { ...standing, state: "paused", since: now };
    case "resumed":
      return { ...freshStanding(standing.state === "active" ? standing.since : now), epoch: standing.epoch + 1 };
  }
}

/** The words that the history shows. */
export function causeOf(occurrence: Occurrence): string {
  switch (occurrence.type) {
    case "step_failed":
      return `step ${occurrence.step} failed (${occurrence.error.kind}): ${occurrence.error.message}`;
    case "trigger_failed":
      return `the trigger failed (${occurrence.error.kind}): ${occurrence.error.message}`;
    case "trigger_answered":
      return occurrence.found === "nothing" ? "the source answered again" : "data was received";
    case "run_ended":
      return "a run ended without a point";
    case "trial_passed":
      return "a trial passed";
    case "paused":
    case "resumed":
      return `${occurrence.type} by ${occurrence.by}`;
  }
}

function withError(standing: Standing, { kind, message }: ErrorInfo, step: string | null, at: number): Standing {
  return { ...standing, lastError: { kind, message, at, step } };
}

function withoutTriggerError(standing: Standing): Standing {
  return { ...standing, failures: 0, lastError: standing.lastError?.step ? standing.lastError : null };
}

function withPoint(standing: Standing, blamed: "trigger" | "step", now: number): Standing {
  const next = { ...standing, blamed, points: Math.min(standing.points + 1, STOP_POINTS) };
  return next.points === STOP_POINTS && next.state === "active" ? { ...next, state: "stopped", since: now } : next;
}

function withDrop(standing: Standing): Standing {
  if (standing.points === 0 || standing.points >= STOP_POINTS) return standing;
  const points = afterDrop(standing.points);
  if (points > 0) return { ...standing, points };
  return { ...standing, points, blamed: null, lastError: standing.failures > 0 ? standing.lastError : null };
}
