import { HOUR } from "../values/duration.ts";
import type { ErrorKind, Failure } from "../values/failure.ts";

export const MAX_REQUESTED_WAIT_MS = HOUR;

/** The errors that may pass by themselves. */
const RETRIED: readonly ErrorKind[] = ["timeout", "connection", "rate_limited", "server"];

export interface RetryPolicy {
  repeatable: boolean;
  retry: { delays: readonly number[]; on?: readonly ErrorKind[] | undefined };
}

/** How long the other side asked to be left alone, within reason. */
export function requestedWait(failure: Failure): number {
  return Math.min(failure.details.retryAfterMs ?? 0, MAX_REQUESTED_WAIT_MS);
}

/** True if only a person may decide to send this again. */
export function needsPerson(step: RetryPolicy, failure: Failure): boolean {
  return !step.repeatable && !failure.details.unsent;
}

/** No answer says what became of the call, so the other side may have acted on it, or may still. */
export function leavesDoubt({ kind, details }: Failure): boolean {
  return (kind === "timeout" || kind === "connection") && !details.unsent;
}

/** A 503 leaves a doubt too, but it is the service's own word that it has not taken the call. */
export function isAnswerLost(failure: Failure): boolean {
  return leavesDoubt(failure) && failure.details.status !== 503;
}

/** The wait after the `attempts`th attempt failed, or null if the failure is final. */
export function retryDelay(step: RetryPolicy, attempts: number, failure: Failure, afterDoubt = false): number | null {
  const { delays, on = RETRIED } = step.retry;
  const delay = delays[attempts - 1];
  // A service that honours the key answers 409 while the first call is still at work.
  const mayPass = on.includes(failure.kind) || (afterDoubt && failure.details.status === 409);
  if (delay === undefined || !mayPass || needsPerson(step, failure)) return null;
  return Math.max(delay, requestedWait(failure));
}
