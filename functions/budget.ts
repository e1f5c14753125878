import type { Budget } from "../shared/engine/host.ts";
import { MINUTE, SECOND } from "../shared/values/duration.ts";

/** What the handlers need of Lambda's context. */
export interface Invocation {
  getRemainingTimeInMillis(): number;
  /** Only the embedded host has it: nothing is killed there, but work must take turns and yield to a shutdown. */
  shouldYield?(): boolean;
}

/** Room for the longest operation: a five-minute call, sent once more after its token was renewed. */
const RESERVE_MS = 10.5 * MINUTE;

/** API Gateway gives up after 30 seconds. */
const REQUEST_MS = 20 * SECOND;

/** For the worker and poll functions, whose timeout is 15 minutes. */
export function workBudget(invocation: Invocation): Budget {
  return budget(invocation, () => invocation.getRemainingTimeInMillis() < RESERVE_MS);
}

export function requestBudget(invocation: Invocation): Budget {
  const end = performance.now() + REQUEST_MS;
  return budget(invocation, () => performance.now() > end);
}

export function sweepBudget(invocation: Invocation): Budget {
  return budget(invocation, () => invocation.getRemainingTimeInMillis() < 10 * SECOND);
}

function budget(invocation: Invocation, isLate: () => boolean): Budget {
  return {
    timeLeftMs: () => invocation.getRemainingTimeInMillis(),
    isSpent: () => invocation.shouldYield?.() || isLate(),
  };
}
