import { CLOCK_SKEW_MS } from "../../rules/firing.ts";
import type { Automation } from "../automations/record.ts";
import type { Settings } from "../host.ts";
import { endOf, type LineKind, type Place, placeIn, type Run } from "./run.ts";
import type { RunEvent } from "./state.ts";

/** What a run needs next, and from when. */
export interface Agenda {
  task: "flush" | "work" | "retry" | "expire";
  at: number;
}

/** The one source of a run's due time, and of what its wake-up does. Null if only another can move it on. */
export function agendaOf({ state, outbox }: Run, now: number, { retentionMs }: Settings): Agenda | null {
  const unlessSetBack = (since: number, until: number): number => (isClockSetBack(since, now) ? 0 : until);
  if (outbox) return { task: "flush", at: 0 };
  switch (state.phase) {
    case "ready":
    case "running":
      return { task: "work", at: 0 };
    case "waiting":
      return state.until === undefined ? null : { task: "work", at: unlessSetBack(state.since, state.until) };
    case "awaiting_retry":
      return state.parked ? null : { task: "retry", at: unlessSetBack(state.end.at, state.retryAt) };
    case "settled":
      return { task: "expire", at: (state.resolution ?? state.end).at + retentionMs };
    case "expired":
      return { task: "expire", at: 0 };
    case "in_line":
    case "dead_letter":
    case "retried":
    case "unresolved":
      return null;
  }
}

/** A wait that began in the future was counted on a clock that has since been set back. */
export function isClockSetBack(since: number, now: number): boolean {
  return since > now + CLOCK_SKEW_MS;
}

export type Move =
  | { type: Agenda["task"] | "rest" }
  /** Ask the lines in which it has a place whether it may go. */
  | { type: "ask_lines" }
  /** Work out its key again, since `order.by` has been edited. */
  | { type: "rekey" }
  | { type: "apply"; event: RunEvent };

/** What a worker does with a run that nobody is working on. */
export function next(run: Run, automation: Automation, now: number, settings: Settings): Move {
  const agenda = agendaOf(run, now, settings);
  if (!agenda || agenda.at > now) return { type: "rest" };
  if (agenda.task === "flush" || agenda.task === "expire") return { type: agenda.task };

  const line = lineToJoin(run, automation);
  if (line) return { type: "apply", event: { type: "lined_up", line } };
  if (agenda.task === "retry") return { type: "retry" };
  const mustAsk = (place: Place): boolean => place.line !== "rate" && (!isSureOf(run, place) || place.late === true);
  if (run.admission.places?.some(mustAsk)) return { type: "ask_lines" };
  if (run.admission.epoch !== automation.orderEpoch) return { type: "rekey" };
  const keepsCrashing = (run.workers.consecutiveCrashes ?? 0) >= settings.maxCrashes;
  return keepsCrashing ? { type: "apply", event: { type: "dead_lettered" } } : { type: "work" };
}

/** A line forgets a run that is alone after the retention period, and its worker may have been dead for that long. */
export function isSureOf({ workers }: Run, { granted, alone }: Place): boolean {
  return granted === true && !(alone && workers.begun);
}

/** The line in which a run that has something to do must now take a place. */
function lineToJoin(run: Run, { health: { state }, releasing, upgrade }: Automation): LineKind | undefined {
  const isPaused = state === "paused" || upgrade !== undefined;
  const waitsIn = (line: LineKind): boolean => {
    const place = placeIn(run, line);
    return place !== undefined && !place.granted;
  };
  if (run.definition === undefined && !endOf(run)) {
    const held = placeIn(run, "held");
    const isClosed = isPaused || (state === "stopped" && !held?.trial);
    if (isClosed ? !waitsIn("held") : releasing && !held) return "held";
  } else if (isPaused && !waitsIn("parked")) {
    return "parked";
  }
  // The trigger's own run lists under the trigger's turn.
  const { source, retryNumber, plan } = run;
  const lists = source.type === "named" || (source.type === "listing" && retryNumber > 0);
  const isFree = !waitsIn("held") && !waitsIn("parked") && !placeIn(run, "listing");
  return lists && isFree && plan.planning && !plan.finale && !endOf(run) ? "listing" : undefined;
}
