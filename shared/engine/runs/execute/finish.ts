import { hasClock } from "../../../rules/firing.ts";
import type { HealthEvent } from "../../../rules/health.ts";
import { totalOf } from "../../../rules/tally.ts";
import { isFailed, retryTime } from "../../../rules/verdict.ts";
import { takeTrial } from "../../admission/backlog.ts";
import { changesHealth } from "../../automations/health.ts";
import { noticeOfGivingUp, wantsNotice } from "../../automations/notices.ts";
import type { Automation } from "../../automations/record.ts";
import { type Ending, endOf, runId, waitsByDesign } from "../run.ts";
import type { RunEvent } from "../state.ts";
import type { Session } from "./session.ts";

/** Why a session ends: the run is over, or goes on at a time. With no time it waits for a line. */
export type Stop = { status: Ending } | { until: number | undefined };

/** Works out what follows from a run's end: its retry, a notice, a drop. */
export async function finish(session: Session, status: Ending): Promise<RunEvent> {
  const { run } = session;
  const { host, version } = session.parts;
  const automation = await session.refresh();
  const now = host.clock.now();
  const end = { status, at: now };
  run.plan.lastError = undefined;
  if (run.source.type === "notice") return { type: "finished", end };

  const earned = await earnedBy(session, automation, status);
  if (earned && changesHealth(automation, earned)) session.report("end", earned, run.scoring.firing);
  if (!isFailed(status)) return { type: "finished", end };

  const { needsPerson, tally } = run.plan;
  const retryAt =
    needsPerson || hasOnlyExpired(session) ? null : retryTime(version.definition.retry, run.retryNumber, now);
  if (retryAt !== null) return { type: "finished", end, retryAt };
  const failures = totalOf(tally, "failure") + totalOf(tally, "blocked");
  if (failures > 0 && failures === totalOf(tally, "handled")) return { type: "finished", end, handled: true };
  if (await wantsNotice(host, automation, "gave_up"))
    session.owe({ type: "notice", notice: noticeOfGivingUp(run, now) });
  return { type: "finished", end };
}

/** All that has failed is waits whose expiry a later step has acted on, which no retry would make again. */
export function hasOnlyExpired({ run: { plan }, parts }: Session): boolean {
  const expired = parts.steps.reduce(
    (sum, { id, traits }) => sum + (traits.waits ? totalOf(plan.tally, "handled", id) : 0),
    0,
  );
  return expired > 0 && expired === totalOf(plan.tally, "failure");
}

/** A trial that has called out and then begins a wait has shown what it can, days before its end. */
export function passTrialAtWait(session: Session): void {
  const { run, automation } = session;
  const { trial, penalisedSteps } = run.scoring;
  const passed = { type: "trial_passed" } as const;
  if (trial === "proven" && !penalisedSteps && waitsByDesign(run) && changesHealth(automation, passed))
    session.report("end", passed, run.scoring.firing);
}

export function announceEnd({ run, parts: { host } }: Session): void {
  const { state, plan } = run;
  const status = endOf(run)?.status ?? "";
  const fields = {
    automation: run.automation,
    run: runId(run),
    step: plan.firstFailure?.step,
    message: (plan.firstFailure ?? plan.error)?.message,
  };
  if (run.source.type === "notice") {
    if (isFailed(status)) host.telemetry.emit("notice.failed", fields);
    return;
  }
  const retryAt = state.phase === "awaiting_retry" ? new Date(state.retryAt).toISOString() : undefined;
  host.telemetry.emit("run.finished", { ...fields, status, label: run.label, retryAt });
  if (state.phase === "unresolved") host.telemetry.emit("run.gave_up", fields);
}

async function earnedBy(session: Session, automation: Automation, status: Ending): Promise<HealthEvent | null> {
  const { run } = session;
  const { penalisedSteps, trial, countsForRecovery } = run.scoring;
  const isTrial = trial === "proven" || (await standsInForTrial(session, automation));
  if (penalisedSteps) return null;
  if (isTrial) return { type: "trial_passed" };
  // A backlog of events that the filter discards would otherwise excuse a destination that is still down.
  const isOldData = run.admission.wasHeld || run.retryNumber > 0;
  const provesNothing = trial !== undefined || (status === "filtered" && isOldData);
  return countsForRecovery && !provesNothing ? { type: "run_ended" } : null;
}

/** With nothing held and no clock to fire by, a retry is all that a stopped automation has to try. */
async function standsInForTrial({ run, parts, calledOut }: Session, automation: Automation): Promise<boolean> {
  const mayBeDue = automation.health.state === "stopped" && !hasClock(parts.version.definition.trigger);
  return mayBeDue && calledOut && run.retryNumber > 0 && takeTrial(parts.host, automation, run);
}
