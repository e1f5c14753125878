import type { Lease } from "../../ports/leases.ts";
import { addToTally, type Tally, totalOf } from "../../rules/tally.ts";
import { isFailed } from "../../rules/verdict.ts";
import type { ErrorInfo } from "../../values/failure.ts";
import {
  type Effect,
  type End,
  endOf,
  isOpenFailure,
  type LineKind,
  leaseOf,
  mayHaveHalfDoneFiles,
  type Ordering,
  type Place,
  placeIn,
  type Resolution,
  type Run,
  type RunState,
  waitsByDesign,
} from "./run.ts";

export type RunEvent =
  | { type: "lined_up"; line: LineKind }
  /** A line has let it through. */
  | { type: "granted"; place: Place }
  | { type: "rekeyed"; ordering: Ordering | undefined; epoch: number | undefined }
  /** An earlier event of its key is being retried. One that is still held gives the key back. */
  | { type: "gave_way" }
  /** It has asked all its lines, and some have not. */
  | { type: "kept_waiting" }
  | { type: "claimed"; lease: Lease; definition: string; version?: number | undefined }
  | { type: "planned" }
  /** One of its callbacks has been answered. */
  | { type: "signaled" }
  /** Its worker hands it back: until a time, or until it has its turn under one of these rate limits. */
  | { type: "suspended"; until: number | undefined; turns: Place[] }
  /** `handled`: its failures need nobody. */
  | { type: "finished"; end: End; retryAt?: number | undefined; handled?: boolean }
  /** Its worker has failed. A fault of storage is no crash, since any other run would have met it too. */
  | { type: "abandoned"; lease: Lease; isCrash: boolean }
  | { type: "dead_lettered" }
  | { type: "redriven" }
  | { type: "retried"; effect: Extract<Effect, { type: "retry" }> }
  | { type: "canceled" }
  | { type: "overtaken"; by: string }
  | { type: "superseded"; by: string }
  | { type: "resolved"; by: "dismissed" | "relisted"; run?: string }
  | { type: "expired" };

export const CUT_OFF: ErrorInfo = {
  kind: "connection",
  message:
    "The run was canceled in the middle of the call. Its outcome is unknown, and the step is not repeatable: " +
    "check the other side, then retry the run by hand if need be.",
};

/** The run after an event, with all that it then owes in its outbox. Undefined if the event does not apply to it. */
export function transition(run: Run, event: RunEvent, now: number): Run | undefined {
  const { state, admission, workers, plan } = run;
  const { places = [] } = admission;
  const isUnfinished = !endOf(run);
  const without = (...lines: LineKind[]): Place[] => places.filter(({ line }) => !lines.includes(line));

  switch (event.type) {
    case "lined_up": {
      const joins = (admission.joins ?? 0) + 1;
      const place = { line: event.line, id: `${run.order}#${joins}` };
      const wasHeld = event.line === "held" || admission.wasHeld;
      const joined = { ...run, admission: { ...admission, joins, wasHeld } };
      // Retries go on while an automation is stopped, so a held run must not keep the turn to list from them.
      const kept = event.line === "held" ? without("held", "rate", "listing") : without(event.line, "rate");
      if (state.phase !== "awaiting_retry") return moved(joined, READY, [...kept, place]);
      return owing(moved(joined, { ...state, parked: true }, [...without("parked"), place]), { type: "join", place });
    }
    case "granted": {
      const own = places.find((place) => isSamePlace(place, event.place));
      // A worker would write over the change, and asks its lines itself when it hands the run back.
      if (!own || (state.phase === "running" && !own.alone)) return undefined;
      const granted = places.map((place) => (isSamePlace(place, event.place) ? event.place : place));
      const isUnparked = state.phase === "awaiting_retry" && event.place.line === "parked";
      const wakes = state.phase === "in_line" || (state.phase === "waiting" && event.place.line === "rate");
      return moved(run, isUnparked ? { ...state, parked: undefined } : wakes ? READY : state, granted);
    }
    case "rekeyed": {
      const { ordering, epoch } = event;
      const rekeyed = { ...run, admission: { ...admission, ordering, epoch } };
      if (!ordering) return rekeyed;
      if (ordering.key === admission.ordering?.key) {
        // As one that is late, it is compared with what has passed before it goes on.
        const again = places.map((own): Place => (own.line === "order" ? { ...own, late: true } : own));
        return ordering.version ? moved(rekeyed, state, again) : rekeyed;
      }
      const place: Place = {
        line: "order",
        name: ordering.key,
        id: `${ordering.ticket}#${run.retryNumber}`,
        late: true,
      };
      // It joins before it leaves, or the next of its old line could get ahead of it.
      return moved(owing(rekeyed, { type: "join", place }), state, [place, ...without("order")]);
    }
    case "gave_way": {
      const [held, own] = [placeIn(run, "held"), placeIn(run, "order")];
      if (!held || held.granted || !own || !admission.ordering || workers.begun || !isUnfinished) return undefined;
      const joins = (admission.joins ?? 0) + 1;
      const place: Place = { line: "order", name: own.name, id: `${admission.ordering.ticket}#0.${joins}`, late: true };
      return owing(
        { ...run, admission: { ...admission, joins, places: [place, ...without("order")] } },
        { type: "join", place },
      );
    }
    case "kept_waiting": {
      // One that was released, only to queue behind another event, makes room for the next.
      const isBehind = placeIn(run, "held")?.granted && placeIn(run, "order") && !placeIn(run, "order")?.granted;
      return moved(run, { phase: "in_line" }, isBehind ? without("held", "rate") : without("rate"));
    }
    case "claimed": {
      const { lease, definition, version } = event;
      const claimed: Run = {
        ...run,
        definition,
        version,
        scoring: placeIn(run, "held")?.trial ? { trial: "open", ...run.scoring } : run.scoring,
        workers: {
          begun: true,
          consecutiveCrashes: (workers.consecutiveCrashes ?? 0) + 1,
          unreleased: (workers.unreleased ?? 0) + 1,
        },
      };
      return moved(claimed, { phase: "running", lease }, without("parked"));
    }
    case "planned":
      return moved(run, state, without("listing"));
    case "signaled": {
      if (!isUnfinished || state.phase === "running" || plan.planning) return undefined;
      // The wait may be on a page that the present pass has left behind.
      const again = { ...run, plan: { ...plan, pass: plan.pages > 1 ? { page: 0, until: 0 } : plan.pass } };
      return moved(again, state.phase === "waiting" ? READY : state, places);
    }
    case "suspended": {
      const { until, turns } = event;
      const waits = until === undefined || until > now;
      // A released run that begins a wait makes room for the next.
      const kept = [...(waits && waitsByDesign(run) ? without("rate", "held") : without("rate")), ...turns];
      const joins = turns.filter(({ granted }) => !granted).map((place) => ({ type: "join", place }) as const);
      return owing(moved(handedBack(run), waits ? { phase: "waiting", since: now, until } : READY, kept), ...joins);
    }
    case "finished": {
      const { end, retryAt, handled } = event;
      if (retryAt !== undefined) return ended(handedBack(run), { phase: "awaiting_retry", end, retryAt });
      if (handled) return ended(handedBack(run), { phase: "settled", end, resolution: { by: "handled", at: now } });
      const hasFailed = isFailed(end.status) && run.source.type !== "notice";
      return ended(handedBack(run), { phase: hasFailed ? "unresolved" : "settled", end });
    }
    case "abandoned": {
      if (leaseOf(run)?.id !== event.lease.id) return undefined;
      const consecutiveCrashes = Math.max((workers.consecutiveCrashes ?? 0) - (event.isCrash ? 0 : 1), 0) || undefined;
      return moved({ ...run, workers: { ...workers, consecutiveCrashes } }, READY, places);
    }
    case "dead_lettered":
      return moved(run, { phase: "dead_letter" }, without("held", "parked", "rate"));
    case "redriven": {
      if (state.phase !== "dead_letter") return undefined;
      return moved({ ...run, workers: { ...workers, consecutiveCrashes: undefined } }, READY, places);
    }
    case "retried": {
      if (!("end" in state) || state.phase === "retried" || state.phase === "expired") return undefined;
      const retryAt = event.effect.by === "timer" && state.phase === "awaiting_retry" ? state.retryAt : undefined;
      if (event.effect.by === "timer" ? retryAt === undefined : event.effect.by === "bulk" && !isOpenFailure(run))
        return undefined;
      return owing(moved(run, { phase: "retried", end: state.end, retryAt }, without("parked")), event.effect);
    }
    case "canceled": {
      if (state.phase === "awaiting_retry") return ended(run, { phase: "unresolved", end: state.end });
      if (!isUnfinished) return undefined;
      const cutOff = withCallsCutOff(run);
      // Canceling a retry leaves its chain's failure as it was, and only an open chain keeps its files from listings.
      const isOpen =
        cutOff.plan.needsPerson === "unrepeatable" || run.lineage?.retry?.ofFailure || mayHaveHalfDoneFiles(run);
      const phase = isOpen && run.source.type !== "notice" ? "unresolved" : "settled";
      return ended(cutOff, { phase, end: { status: "canceled", at: now } });
    }
    case "overtaken": {
      const message = `Run ${event.by}, a later event about the same thing, has gone ahead. Dismiss this one, or retry it with force.`;
      const failed = { ...plan, tally: plan.planning ? {} : plan.tally, error: { kind: "conflict", message } as const };
      return ended({ ...run, plan: failed }, { phase: "unresolved", end: { status: "failure", at: now } });
    }
    case "superseded": {
      const resolution: Resolution = { by: "superseded", at: now, run: event.by };
      if (isOpenFailure(run)) return ended(run, { phase: "settled", end: endOf(run) as End, resolution });
      if (!isUnfinished || workers.begun || run.lineage?.retry?.force) return undefined;
      const end: End = { status: "superseded", at: now };
      return ended({ ...run, plan: { ...plan, tally: {} } }, { phase: "settled", end, resolution });
    }
    case "resolved": {
      if (event.by === "dismissed" ? !isOpenFailure(run) : state.phase !== "unresolved") return undefined;
      const resolution = { by: event.by, at: now, run: event.run };
      return ended(run, { phase: "settled", end: endOf(run) as End, resolution });
    }
    case "expired":
      return "end" in state ? { ...run, state: { phase: "expired", end: state.end } } : undefined;
  }
}

export function isSamePlace(one: Place, other: Omit<Place, "granted">): boolean {
  return one.line === other.line && one.name === other.name && one.id === other.id;
}

export function owing(run: Run, ...effects: Effect[]): Run {
  return effects.length === 0 ? run : { ...run, outbox: [...(run.outbox ?? []), ...effects] };
}

const READY: RunState = { phase: "ready" };

/** Every line that the run no longer stands in is told so, and so is one that it will not pass through in one go. */
function moved(run: Run, state: RunState, places: Place[]): Run {
  const left = run.admission.places?.filter((old) => !places.some((place) => isSamePlace(place, old))) ?? [];
  const effects = left.map((place): Effect => ({ type: "leave", place }));
  const kept = places.map((place) => {
    if (!place.alone || state.phase === "running") return place;
    effects.push({ type: "stay", place });
    return { ...place, alone: undefined };
  });
  const admission = { ...run.admission, places: kept.length > 0 ? kept : undefined };
  return owing({ ...run, state, admission }, ...effects);
}

/** A chain keeps its key while a retry is to come, or while `onFailure` says so. It leaves every other line. */
function ended(run: Run, state: Extract<RunState, { end: End }>): Run {
  const { ordering } = run.admission;
  const own = placeIn(run, "order");
  const keeps = state.phase === "awaiting_retry" || (state.phase === "unresolved" && ordering?.holdsOnFailure);
  const after = moved(run, state, own && keeps ? [own] : []);
  if (!ordering) return after;
  if (state.phase !== "settled") return ordering.version ? owing(after, { type: "supersede" }) : after;
  // The line remembers an unresolved chain also after it has let the next one go.
  const place = { line: "order", name: ordering.key, id: ordering.ticket, granted: true } as const;
  return own ? after : owing(after, { type: "leave", place });
}

function handedBack(run: Run): Run {
  return { ...run, workers: { begun: true, unreleased: (run.workers.unreleased ?? 1) - 1 || undefined } };
}

/** The unrepeatable calls that are on their way count as failures of unknown outcome. */
function withCallsCutOff(run: Run): Run {
  const { plan } = run;
  const tally: Tally = plan.planning && !plan.finale ? {} : { ...plan.tally };
  const steps = Object.keys(tally).filter((step) => totalOf(tally, "sending", step) > 0);
  for (const step of steps) {
    addToTally(tally, step, "pending", -totalOf(tally, "sending", step));
    addToTally(tally, step, "failure", totalOf(tally, "sending", step));
  }
  const [step] = steps;
  if (step === undefined) return { ...run, plan: { ...plan, tally } };
  const firstFailure = plan.firstFailure ?? { ...CUT_OFF, step };
  return { ...run, plan: { ...plan, tally, firstFailure, needsPerson: "unrepeatable" } };
}
