import type { AnalysedStep } from "../../../definition/analysis.ts";
import { countsOf } from "../../../rules/tally.ts";
import { isVerdict, verdictOf } from "../../../rules/verdict.ts";
import { noticeSteps } from "../../automations/notices.ts";
import type { Automation } from "../../automations/record.ts";
import { loadVersion, type Version } from "../../automations/versions.ts";
import { isStorageFault, LostLease, reportFault } from "../../faults.ts";
import type { Budget, Host } from "../../host.ts";
import { secretsOf } from "../../scopes.ts";
import type { Stored } from "../../store/records.ts";
import { startHeartbeat } from "../heartbeat.ts";
import { isClockSetBack } from "../next.ts";
import { flushAndWake } from "../outbox.ts";
import { plan } from "../plan/planning.ts";
import { runs } from "../record.ts";
import { verdictOfCorrected } from "../retry/correction.ts";
import { leaseOf, type Run, runId } from "../run.ts";
import { transition } from "../state.ts";
import { beginFinale, workFinale } from "./finale.ts";
import { announceEnd, finish, passTrialAtWait, type Stop } from "./finish.ts";
import { workPage } from "./page-work.ts";
import { Session } from "./session.ts";
import { Throttle } from "./throttle.ts";

/** Takes the run's lease and works until the run ends, must wait, or has used its time. */
export async function workOn(host: Host, stored: Stored<Run>, automation: Automation, budget: Budget): Promise<void> {
  const run = stored.value;
  const now = host.clock.now();
  const definition = definitionFor(run, automation);
  const lease = host.leases.begin(budget.timeLeftMs());
  const stopHeartbeat = startHeartbeat(host, stored.key, lease);
  try {
    const own = definition === run.definition ? run.version : undefined;
    const number = own ?? (definition === automation.definition ? automation.version : undefined);
    const claim = transition(run, { type: "claimed", lease, definition, version: number }, now) as Run;
    const { written, current } = await runs.save(host, stored.key, claim, stored);
    if (!current || (!written && leaseOf(current.value)?.id !== lease.id)) {
      // Unless a worker won, the sweeper, a line or a command did, and the run is still to be done.
      return current && !leaseOf(current.value) ? await runs.wake(host, current) : undefined;
    }
    const version = await loadVersion(host, run.incarnation, definition);
    const isOverdue = run.state.phase === "waiting" && isClockSetBack(run.state.since, now);
    const parts = { host, budget, version, steps: stepsOf(run, version), secrets: await secretsOf(host, version) };
    await drive(new Session({ ...parts, isOverdue }, current, automation));
  } catch (error) {
    if (error instanceof LostLease) return;
    // This spares the next worker the wait for the lease to run out.
    const event = { type: "abandoned", lease, isCrash: !isStorageFault(error) } as const;
    await runs
      .update(host, stored.key, (latest) => latest && transition(latest, event, now))
      .catch((fault: unknown) => reportFault(host.telemetry, fault, { automation: run.automation, run: runId(run) }));
    throw error;
  } finally {
    host.leases.end(lease);
    if (stopHeartbeat) await stopHeartbeat();
  }
}

/** A run that has waited in line starts on the definition of that time, unless it resumes an earlier one. */
function definitionFor({ definition, workers, lineage }: Run, automation: Automation): string {
  const replans = !workers.begun && lineage?.retry?.mode === "replan";
  return definition === undefined || replans ? automation.definition : definition;
}

function stepsOf({ source }: Run, version: Version): AnalysedStep[] {
  return source.type === "notice" ? noticeSteps(version.definition) : version.steps;
}

async function drive(session: Session): Promise<void> {
  const { ordering } = session.run.admission;
  const { order } = session.parts.version.definition;
  if (ordering) ordering.holdsOnFailure = (order !== "none" && order.onFailure === "hold") || undefined;
  await session.open();
  const throttle = new Throttle(session);
  const stop = await workStages(session, throttle);
  if ("until" in stop) passTrialAtWait(session);
  const released = await session.release(
    "status" in stop
      ? await finish(session, stop.status)
      : { type: "suspended", until: stop.until, turns: throttle.turns },
  );
  if ("status" in stop) announceEnd(session);
  await flushAndWake(session.parts.host, released);
}

/** A run has two stages: its items, and then `finally`. */
async function workStages(session: Session, throttle: Throttle): Promise<Stop> {
  const { run, parts } = session;
  if (!run.plan.finale) {
    const stop = (await plan(session)) ?? (await workPages(session, throttle));
    const hasFinale = run.source.type !== "notice" && parts.version.definition.finally.length > 0;
    if (!hasFinale || !("status" in stop) || !isVerdict(stop.status)) return stop;
    await beginFinale(session, stop.status);
  }
  return workFinale(session, throttle);
}

/** Goes through the pages in passes. Each pass begins at the first page on which the last one left something waiting. */
async function workPages(session: Session, throttle: Throttle): Promise<Stop> {
  const { plan } = session.run;
  for (;;) {
    const until = await workPage(session, throttle);
    if (session.interrupted) return { until: 0 };
    // The pages behind this one would only queue up for the same rate.
    if (throttle.isWaiting) return { until: finite(Math.min(until, throttle.until)) };
    if (until !== Infinity) {
      plan.pass = { page: plan.pass?.page ?? plan.page.index, until: Math.min(until, plan.pass?.until ?? until) };
    }
    if (plan.page.index + 1 < plan.pages) {
      await session.turnTo(plan.page.index + 1);
    } else if (plan.pass) {
      const { pass } = plan;
      await session.turnTo(pass.page);
      plan.pass = undefined;
      if (pass.until > session.parts.host.clock.now()) return { until: pass.until };
    } else {
      const verdict = verdictOf(countsOf(plan.tally), plan.foundDone ?? false);
      return { status: verdictOfCorrected(session.run, session.parts.steps, verdict) };
    }
    if (session.outOfTime) return { until: 0 };
  }
}

function finite(time: number): number | undefined {
  return time === Infinity ? undefined : time;
}
