import { perform } from "../../../actions/perform.ts";
import type { ActionContext, AttemptLog } from "../../../calls/context.ts";
import { isTrue } from "../../../expressions/expression.ts";
import { OMITTED, OPERATION, type Scope } from "../../../expressions/scope.ts";
import { FINALE, type Operation, readJsonText } from "../../../rules/page.ts";
import { Failure, orFailure } from "../../../values/failure.ts";
import { Reservation, takeBreath } from "../../admission/memory.ts";
import { withTurnTaken } from "../../connections/open.ts";
import { departuresIn } from "../../store/departures.ts";
import { listen } from "../callbacks.ts";
import { appendRows, previewOf, valuesOf } from "../lists.ts";
import { checkEarlierCopies } from "../retry/copies.ts";
import { idempotencyKey } from "../retry/idempotency.ts";
import { isAskedFor, mayDouble, reliesOnKey, serviceOf, unansweredWith } from "../retry/unanswered.ts";
import { followsCrash } from "../run.ts";
import type { StepContext } from "./item-context.ts";
import { noteCall, recordFailure, recordResult, traceOf } from "./outcome.ts";
import type { Session, Task } from "./session.ts";

const HELD_BATCH =
  "These records may have arrived in a call that got no answer. They or the step have changed since, so that call " +
  "cannot be repeated under its key. Undo the change, or check the other side: if they are missing, retry with force";

const HELD_CALL =
  "An earlier call got no answer and may have arrived. It has been changed since, and would go under a new key. " +
  "Undo the change, or check the other side: if it is missing, retry this run by hand";

/** Returns when the operation is due next, or Infinity if it has ended or waits for its rate. */
export async function attemptIfDue(context: StepContext, task: Task): Promise<number> {
  const { session, step, throttle } = context;
  const { at, awaits } = task.operation;
  let isDue = session.isDue(at) || awaits === "callback";
  while (isDue && !throttle.holdsUp(step)) isDue = (await attempt(context, task)) === "continued";
  // A retry that is due and held up waits for the rate. Its own time has passed, and would wake the run at once.
  return task.operation.status === "pending" && !throttle.holdsUp(step) ? (task.operation.at ?? 0) : Infinity;
}

/** Tries one operation once, unless a pause, a rate limit or the clock says "not now". That costs no attempt. */
// biome-ignore lint/suspicious/noConfusingVoidType: every other way out ends in a call that returns nothing
async function attempt(context: StepContext, task: Task): Promise<"continued" | void> {
  const { session, step, throttle, item } = context;
  const { operation } = task;
  const amend = (changes: Partial<Operation>): void => session.set(task, { ...task.operation, ...changes });

  const unknown = unknownOutcome(context, operation);
  if (unknown) return recordFailure(context, task, new Failure("connection", unknown), "unanswered");
  const scope = await orFailure(() => scopeIfWanted(context, task));
  if (scope instanceof Failure) return recordFailure(context, task, scope, "unattempted");
  if (!scope) return session.set(task, { status: "skipped", attempts: 0 });
  const key = await idempotencyKey(context, task);
  const call = { key, ...serviceOf(step) };
  if (reliesOnKey(step) && mayDouble(operation, call) && !isAskedFor(session.run))
    return recordFailure(context, task, new Failure("conflict", HELD_CALL), "unattempted");

  const isListed = listsCalls(context, task);
  // A first run's single call is spared the write: a crash shows in its run, and only a person retries it after a cancel.
  const isSavedAhead = isListed && (task.element !== undefined || session.run.retryNumber > 0);
  if (isSavedAhead) amend({ unanswered: unansweredWith(operation, call, false) });
  if (!(await mayCallOut(session)) || !(await throttle.admits(step))) {
    if (isSavedAhead) session.set(task, operation);
    return;
  }
  if (isListed && !isSavedAhead)
    task.operation = { ...operation, unanswered: unansweredWith(operation, call, followsCrash(session.run)) };

  if (!step.repeatable) {
    amend({ sending: true });
    await session.commit();
  }
  const room = new Reservation("answers", session.run.incarnation);
  const log: AttemptLog = { omitted: new Set() };
  const triedAt = session.parts.host.clock.now();
  const list = item.storedList(step.streams.action);
  const ownContext: ActionContext = {
    ...item.calls,
    ...item.whereabouts,
    scope: { ...scope, [OPERATION]: key, [OMITTED]: log.omitted },
    log,
    connections: withTurnTaken(item.calls.connections),
    idempotencyKey: key,
    repeatable: step.repeatable,
    retryNumber: session.run.retryNumber,
    followsCrash: followsCrash(session.run),
    asksAfresh: step.traits.lookup === true && session.run.lineage?.retry?.mode === "replan",
    appendRows: (batches, start) => appendRows(session.storage, session.run, batches, start),
    storedRows: list && (() => valuesOf(session.storage, session.run, list)),
    listen: async (deadline) => listen(session.storage, session.run, await item.callbackId(step.id), deadline),
    state: operation.saved?.key === key || step.traits.deliversInParts ? operation.saved?.state : undefined,
    departures: departuresIn(session.storage),
    originsOf: (id) => item.originsOf(id),
    writtenBy: (id) => item.writtenBy(id),
    makeRoom: (bytes) => room.take(bytes).then(() => takeBreath(bytes)),
    checkpoint: (state) => {
      amend({ saved: { key, state } });
      return session.commit();
    },
  };
  const actionContext = session.parts.host.intercept?.(step, ownContext) ?? ownContext;
  try {
    if (step.traits.removesFile) await checkEarlierCopies(context, actionContext);
    const result = await perform(step, actionContext);
    if (result.status === "continued") {
      noteCall(context);
      session.set(task, { status: "pending", attempts: 0, saved: { key, state: result.state } });
      session.noteProgress();
      return "continued";
    }
    if (result.status !== "suspended") {
      const made = result.status === "success" ? result.list : undefined;
      const output = made ? await previewOf(session.storage, session.run, made) : result.output;
      return recordResult(context, task, result, await traceOf(context, task, triedAt, log, output));
    }
    const { until, state, awaits } = result;
    const saved = state === undefined ? task.operation.saved : { key, state };
    if (awaits) noteCall(context);
    // Each round has the step's retries to itself.
    const round = awaits === "round" && { ...(await traceOf(context, task, triedAt, log)), earlier: undefined };
    if (awaits) session.set(task, { status: "pending", attempts: 0, at: until, saved, awaits, ...round });
    else amend({ sending: undefined, unanswered: operation.unanswered, at: until, saved });
    if (until === undefined) session.interrupted = true;
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    recordFailure(context, task, error, "attempted", await traceOf(context, task, triedAt, log));
  } finally {
    room.release();
  }
}

/** Whether a retry needs to know of a call that got no answer. An unrepeatable one has `sending` instead. */
function listsCalls({ step }: StepContext, { element, operation }: Task): boolean {
  if (operation.unanswered) return true;
  return step.repeatable && !operation.awaits && (element ? !step.traits.lookup : reliesOnKey(step));
}

/** Why an unrepeatable call must not be made: it may have arrived, and no person has asked for it again. */
function unknownOutcome({ session, step }: StepContext, { sending, inDoubt }: Operation): string | undefined {
  if (sending) return "The worker stopped in the middle of the call";
  const isUnasked = !step.repeatable && inDoubt && session.run.lineage?.retry?.by !== "person";
  return isUnasked ? "An earlier run got no answer to this call" : undefined;
}

/** Null if the step's `if` is false. */
async function scopeIfWanted(context: StepContext, { element, operation }: Task): Promise<Scope | null> {
  const { problem } = context.item.item;
  if (problem && context.index !== FINALE) throw new Failure(problem.kind, problem.message);
  if (element?.problem !== undefined) throw new Failure("invalid", element.problem);
  if (element?.uncut === "held") throw new Failure("conflict", HELD_BATCH);
  const stepScope = await context.scope();
  const scope = element ? { ...stepScope, element: readJsonText(element.value) } : stepScope;
  // A stored list is in no scope, so the masker has yet to see its rows.
  if (context.step.streams.each !== undefined) context.item.calls.masker.learn(scope.element ?? null);
  for (const token of element?.made ?? []) context.item.calls.masker.addMade(token);
  // A wait that has begun was wanted, whatever a condition on the clock says by now.
  return context.step.if === undefined || operation.awaits || (await isTrue(context.step.if, scope)) ? scope : null;
}

/** Nothing is sent before all earlier outcomes are saved. */
async function mayCallOut(session: Session): Promise<boolean> {
  await session.commit();
  if (session.outOfTime || (await session.isPaused())) session.interrupted = true;
  return !session.interrupted;
}
