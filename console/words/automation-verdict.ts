import { STOP_POINTS } from "../../shared/rules/penalty.ts";
import { SECOND } from "../../shared/values/duration.ts";
import { type Automation, outlineOf, type Run } from "../api/resources.ts";
import { NEWEST_RUNS } from "../live/recent-runs.ts";
import { plural } from "./counts.ts";
import { hasFailed, LOOKS, type Look } from "./statuses.ts";
import { relative, span, upcoming } from "./time.ts";
import type { Verdict } from "./verdict.ts";

const SLOWED: Look = { text: "Slowed", tone: "warn", icon: "clock" };
const FAILING: Look = { text: "Failing", tone: "warn", icon: "alert" };

/**
 * Null if all is well. Points alone do not tell: a destination that rejects every request earns none,
 * so recent runs are judged too.
 */
export function automationVerdict(automation: Automation, recent: Run[], now: number): Verdict | null {
  if (automation.state === "stopped") return stopped(automation, now);
  if (automation.state === "paused") return paused(automation, now);
  return penalised(automation, now) ?? triggerFailing(automation, now) ?? runsFailing(recent, now);
}

export function automationLook(automation: Automation, recent: Run[]): Look {
  return automationVerdict(automation, recent, 0)?.look ?? LOOKS.active;
}

function stopped({ stateSince, lastError, nextTrialAt, held }: Automation, now: number): Verdict {
  const wayBack = nextTrialAt
    ? `It makes a trial ${upcoming(nextTrialAt, now)}, and resumes if that works.`
    : "It stays stopped until you resume it.";
  return {
    look: LOOKS.stopped,
    headline: `Stopped ${relative(stateSince, now)}, at ${STOP_POINTS} points`,
    why: lastError,
    next: `${wayBack}${heldRuns(held)}`,
  };
}

function paused({ stateSince, held }: Automation, now: number): Verdict {
  return {
    look: LOOKS.paused,
    headline: `Paused ${relative(stateSince, now)}`,
    why: null,
    next: `Nothing calls out until you resume it.${heldRuns(held)}`,
  };
}

function heldRuns(held: number): string {
  return held > 0 ? ` Then ${plural(held, "held run")} will start.` : "";
}

function penalised(automation: Automation, now: number): Verdict | null {
  const { points, delaySeconds } = automation.penalty;
  if (points === 0) return null;
  const slowed = delaySeconds > 0 && outlineOf(automation).trigger.every !== undefined;
  return {
    look: slowed ? SLOWED : FAILING,
    headline: slowed
      ? `Slowed by ${span(delaySeconds * SECOND)}, at ${points} points`
      : `Failing, at ${plural(points, "point")}`,
    why: automation.lastError,
    next: `${nextFiring(automation, now)}Data that gets through drops a level; ${plural(STOP_POINTS - points, "more point")} would stop it.`,
  };
}

function triggerFailing(automation: Automation, now: number): Verdict | null {
  const { lastError } = automation;
  if (!lastError || lastError.step !== null) return null;
  return {
    look: FAILING,
    headline: `The trigger failed ${relative(lastError.at, now)}`,
    why: lastError,
    next: `${nextFiring(automation, now)}This kind of error earns no points.`,
  };
}

function nextFiring({ nextFireAt }: Automation, now: number): string {
  return nextFireAt ? `It fires again ${upcoming(nextFireAt, now)}. ` : "";
}

function runsFailing(recent: Run[], now: number): Verdict | null {
  const failed = recent.filter((run) => run.deadLettered || (hasFailed(run) && !run.retriedBy));
  const [newest] = failed;
  if (!newest) return null;
  const retries = failed.flatMap((run) => run.retryAt ?? []).sort();
  const left = failed.length - retries.length;
  const sentences = [
    retries[0] && `The next retry is ${upcoming(retries[0], now)}.`,
    left > 0 && `${plural(left, "run")} will not be retried unless you ask.`,
  ];
  return {
    look: FAILING,
    headline: `${failed.length < NEWEST_RUNS ? "" : "At least "}${plural(failed.length, "recent run")} failed`,
    why: newest.error ?? newest.firstFailure,
    next: sentences.filter(Boolean).join(" "),
  };
}
