import { emptyPage, type PlanItem } from "../../../rules/page.ts";
import { tallyPage } from "../../../rules/tally.ts";
import type { ErrorInfo } from "../../../values/failure.ts";
import { changeState, enqueue, headsOf, isEnqueued, join } from "../../admission/line.ts";
import { type KeyState, mayGoAlone, nextTicket, orderLine, placeFor } from "../../admission/order.ts";
import { type Automation, ownedBy } from "../../automations/record.ts";
import { reportFault } from "../../faults.ts";
import type { Core } from "../../host.ts";
import type { Stored } from "../../store/records.ts";
import { noteOrphanBlobs } from "../orphan-blobs.ts";
import { isInline, isOversized, spill, withStoredPayloads } from "../pages.ts";
import { orderAfter, orderNow, runKey, runs } from "../record.ts";
import { type Place, type Planning, placeIn, type Run, type Scoring } from "../run.ts";
import { owing, transition } from "../state.ts";

type Fields = Pick<Run, "source" | "time"> &
  Partial<Pick<Run, "chain" | "retryNumber" | "label" | "definition" | "version" | "unmarked">> &
  Pick<Scoring, "countsForRecovery"> & { planning?: Planning; error?: ErrorInfo | undefined };

/** A run that has not started is held from the first, unless its automation is active and has no backlog. */
export function newRun(
  core: Core,
  automation: Automation,
  { planning, error, countsForRecovery, ...fields }: Fields,
): Run {
  const run: Run = {
    ...ownedBy(automation),
    retryNumber: 0,
    order: orderNow(core),
    createdAt: core.clock.now(),
    ...fields,
    chain: fields.chain ?? core.ids.random(16),
    state: { phase: "ready" },
    plan: { planning, error, pages: 0, page: { index: 0, edits: 1, recent: {} }, tally: {} },
    admission: { epoch: automation.orderEpoch },
    scoring: { countsForRecovery },
    workers: {},
  };
  const isHeld = run.definition === undefined && (automation.health.state !== "active" || automation.releasing);
  return isHeld ? (transition(run, { type: "lined_up", line: "held" }, run.createdAt) as Run) : run;
}

/** Stores a run with its first page. If its id is taken, stores nothing and returns the run that has it. */
export async function storeRun(
  core: Core,
  run: Run,
  items: PlanItem[],
  steps: readonly { id: string }[],
): Promise<Stored<Run>> {
  const { plan } = run;
  const isLarge = items.some(({ value }) => typeof value === "string" && !isInline(value));
  if (items.length > 0) {
    plan.pages = 1;
    plan.page.recent = { items };
    tallyPage(plan.tally, { ...emptyPage(), items }, steps);
  }
  const note = isLarge || isOversized(plan.page) ? await noteOrphanBlobs(core, run) : undefined;
  if (isLarge)
    plan.page.recent = { items: await Promise.all(items.map((item) => withStoredPayloads(core, run, item))) };
  if (note && isOversized(plan.page)) await spill(core, run, emptyPage());
  const { current } = await runs.save(core, runKey(run), run, null);
  if (!current) throw new Error("A run was removed at the moment that its id was used again.");
  if (note && current.value.order === run.order)
    await core.table.delete(note).catch((error: unknown) => reportFault(core.telemetry, error));
  return current;
}

/** A run that is yet to be stored. */
export interface Draft {
  run: Run;
  items: PlanItem[];
  steps: readonly { id: string }[];
  /** The true place of an event that has come to light after newer ones. */
  lateTicket?: string | undefined;
}

/** The run that has a draft's id: its own, or that of an earlier delivery. */
export interface Admitted {
  stored: Stored<Run>;
  isNew: boolean;
  needsWake: boolean;
}

/** `admitRun`, and then its wake-up. */
export async function createRun(
  core: Core,
  automation: Automation,
  run: Run,
  items: PlanItem[],
  steps: readonly { id: string }[],
): Promise<Run> {
  const { stored, needsWake } = await admitRun(core, automation, { run, items, steps });
  if (needsWake) await runs.wake(core, stored);
  return stored.value;
}

/**
 * Stores a new event's run, and stands it in the line of its key. An event is acknowledged only after this, so that of
 * two requests, the one that was answered before the other was sent is ahead of it.
 * `behind` is the ticket that the caller has just put at the end of that line. Then the look at it is left to the caller.
 */
export async function admitRun(core: Core, automation: Automation, draft: Draft, behind?: string): Promise<Admitted> {
  const { items, steps, lateTicket } = draft;
  let { run } = draft;
  const { ordering } = run.admission;
  const follows = behind !== undefined && lateTicket === undefined;
  const ownLine = ordering && orderLine(core, run, ordering.key);
  const head = ownLine && !follows ? await headsOf<KeyState>().get(core, ownLine.head) : undefined;
  if (ordering && ownLine) {
    ordering.ticket = follows
      ? orderAfter(behind, run.order)
      : (lateTicket ?? (await nextTicket(core, ownLine, head?.value, run.order)));
    const late = lateTicket === undefined ? undefined : true;
    run.admission.places = [{ ...placeFor(ordering, 0), late }, ...(run.admission.places ?? [])];
    if (ordering.version) run = owing(run, { type: "supersede" });
  }
  const stored = await storeRun(core, run, items, steps);
  const isNew = stored.value.order === run.order;
  // A duplicate finishes what the first delivery may have left undone.
  const place = awaitedPlace(stored.value);
  if (place) {
    const line = orderLine(core, run, place.name as string);
    const ticket = {
      id: place.id,
      run: stored.key,
      late: isNew ? place.late : (true as const),
      alone: mayGoAlone(core, stored.value),
    };
    if (automation.upgrade) await changeState(core, line, (state) => (state ? undefined : {}));
    if (automation.upgrade || (follows && isNew)) await enqueue(core, line, ticket);
    else if (!(await join(core, line, { ticket, run: stored.value }, isNew ? head : undefined)) && isNew)
      return { stored, isNew, needsWake: !(await leaveWaiting(core, stored)) };
  }
  return { stored, isNew, needsWake: isNew || place !== undefined };
}

/** Spares a worker that would only find the key taken. If the line lets the run through meanwhile, this write loses. */
async function leaveWaiting(core: Core, stored: Stored<Run>): Promise<boolean> {
  const { value: run } = stored;
  if (run.outbox || run.admission.places?.length !== 1) return false;
  const waiting = transition(run, { type: "kept_waiting" }, core.clock.now()) as Run;
  // The event is safe and in line, so a fault here is no reason to refuse it.
  const saved = await runs.save(core, stored.key, waiting, stored).catch((fault) => reportFault(core.telemetry, fault));
  return saved?.written === true;
}

/** What an earlier delivery has made of a draft, if it has left nothing undone. This only reads. */
export async function findAdmitted(core: Core, { run }: Draft): Promise<Admitted | undefined> {
  const stored = await runs.get(core, runKey(run));
  if (!stored) return undefined;
  const place = awaitedPlace(stored.value);
  if (place) {
    const line = orderLine(core, run, place.name as string);
    const head = await headsOf().get(core, line.head);
    const isHolder = head?.value.holders.some(({ id }) => id === place.id);
    if (!isHolder && !(await isEnqueued(core, line, place.id))) return undefined;
  }
  return { stored, isNew: false, needsWake: place !== undefined };
}

/** Its place in the line of its key, unless a worker has seen to that. */
function awaitedPlace(run: Run): Place | undefined {
  const place = placeIn(run, "order");
  return place?.name !== undefined && !place.granted && run.state.phase === "ready" ? place : undefined;
}
