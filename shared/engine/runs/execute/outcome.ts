import type { ActionResult, AttemptLog } from "../../../calls/context.ts";
import { keptAnswer, shownRequest } from "../../../http/transcript.ts";
import { isAnswerLost, leavesDoubt, needsPerson, retryDelay } from "../../../rules/backoff.ts";
import { type Element, FINALE, type Operation } from "../../../rules/page.ts";
import { isPenalised } from "../../../rules/penalty.ts";
import type { ErrorInfo, Failure } from "../../../values/failure.ts";
import { type Json, stringifyJson } from "../../../values/json.ts";
import { shownError } from "../../calls.ts";
import { storePayload } from "../pages.ts";
import { callsOncePerFile, isCall, mayHaveArrived } from "../plan/half-done.ts";
import { followsCrash, runId } from "../run.ts";
import type { StepContext } from "./item-context.ts";
import type { Session, Task } from "./session.ts";

/** What the run log keeps of an operation's attempts. */
type Trace = Pick<Operation, "triedAt" | "request" | "earlier" | "output" | "shown">;

const SENT_UNCUT =
  "The batch went at its old size, since it may have arrived before. If it has not, retry with force to cut it anew.";

/** Masked now and not when it is shown, because by then a secret may have been replaced and a token forgotten. */
export async function traceOf(
  { session: { run, storage }, item }: StepContext,
  { operation: before }: Task,
  triedAt: number,
  log: AttemptLog,
  result?: Json,
): Promise<Trace> {
  const { masker } = item.calls;
  const kept = result === undefined ? keptAnswer(log, masker) : result;
  if (result !== undefined) masker.learn(result);
  const masked = kept === undefined ? kept : masker.json(kept);
  const [output, shown, request] = await Promise.all(
    [kept, masked === kept ? undefined : masked, shownRequest(log, masker)].map((value) =>
      value === undefined ? value : storePayload(storage, run, stringifyJson(value)),
    ),
  );
  return { triedAt, request, earlier: attemptsOf(before), output, shown };
}

function attemptsOf({ earlier = [], triedAt, error }: Operation): Operation["earlier"] {
  return triedAt !== undefined && error ? [...earlier, { at: triedAt, error }] : undefined;
}

export function recordResult(
  context: StepContext,
  task: Task,
  result: Exclude<ActionResult, { status: "suspended" | "continued" }>,
  trace: Trace,
): void {
  const { session, index } = context;
  const { run } = session;
  noteCall(context);
  const operation = { status: result.status, attempts: task.operation.attempts + 1, ...trace };
  if (result.status === "skipped") {
    if (result.reason === "done") run.plan.foundDone = true;
    session.set(task, { ...operation, differs: result.reason === "differs" || undefined });
    return;
  }
  if (result.file !== undefined) session.edit({ files: { [index]: result.file } });
  session.set(task, { ...operation, list: result.list, origin: result.origin, wrote: result.wrote });
  noteFileCall(context);
}

/** `unanswered` is an unrepeatable call of which no outcome was recorded: an attempt, and no fault of the other side. */
export function recordFailure(
  context: StepContext,
  task: Task,
  failure: Failure,
  how: "attempted" | "unattempted" | "unanswered",
  trace: Trace = { earlier: attemptsOf(task.operation) },
): void {
  const { session, step } = context;
  const { run, parts } = session;
  const { saved, inDoubt: wasInDoubt, unanswered: calls = [] } = task.operation;
  const attempts = task.operation.attempts + (how === "unattempted" ? 0 : 1);
  // A service may answer 500 after it has acted, which matters where the call must not be repeated.
  const mayHaveActed = leavesDoubt(failure) || (needsPerson(step, failure) && failure.kind === "server");
  const inDoubt = wasInDoubt || (how !== "unattempted" && mayHaveActed) || undefined;
  const lost = how === "attempted" && !isAnswerLost(failure) ? calls.slice(0, -1) : calls;
  const unanswered = lost.length > 0 ? lost : undefined;
  const unrefused =
    task.operation.unrefused || (how !== "unattempted" && isUnrefused(context, task, failure)) || undefined;
  const kept = { saved, inDoubt, unanswered, unrefused };
  const error = shownError(failure, context.item.calls.masker);
  error.message = withLines(error.message, task.element);
  const fields = { automation: run.automation, run: runId(run), step: step.id, attempts, kind: error.kind };
  if (how === "attempted" && failure.kind !== "invalid") noteCall(context);

  if (mayHaveArrived(step, kept)) noteFileCall(context);

  const followsDoubt = wasInDoubt || followsCrash(run);
  const delay = how === "attempted" ? retryDelay(step, attempts, failure, followsDoubt) : null;
  if (delay !== null) {
    const at = parts.host.clock.now() + delay;
    session.set(task, { status: "pending", attempts, at, error, ...kept, ...trace });
    run.plan.lastError = { ...error, step: step.id };
    parts.host.telemetry.emit("step.waiting", { ...fields, message: error.message, delayMs: delay });
    return;
  }
  if (how !== "unattempted" && needsPerson(step, failure)) {
    run.plan.needsPerson = "unrepeatable";
    error.message = `${error.message.replace(/\.?$/, ".")} ${adviceOn(error)}`;
  }
  if (how === "attempted" && task.element?.uncut) error.message = `${error.message.replace(/\.?$/, ".")} ${SENT_UNCUT}`;
  session.set(task, { status: "failure", attempts, error, ...kept, ...trace });
  run.plan.firstFailure ??= { ...error, step: step.id };
  parts.host.telemetry.emit("step.failed", { ...fields, message: error.message });
  if (how !== "unanswered") earnPoint(session, step.id, error);
}

/** A 500 is no refusal, and a worker that died may have made a single call without a trace. */
function isUnrefused({ session, step, item }: StepContext, { element }: Task, failure: Failure): boolean {
  if (!item.item.file || !isCall(step)) return false;
  if (!element && followsCrash(session.run)) return true;
  return isAnswerLost(failure) || (failure.kind === "server" && !failure.details.unsent);
}

/** Saved with the outcome, at no write of its own. */
function noteFileCall({ session: { run, parts }, step, index }: StepContext): void {
  if (index !== FINALE && isCall(step) && callsOncePerFile(parts.version)) run.plan.fileCalls = "made";
}

/** A trial counts only if it has reached for the other side. */
export function noteCall({ session, step, index }: StepContext): void {
  if (step.traits.internal || index === FINALE) return;
  session.calledOut = true;
  if (session.run.scoring.trial) session.run.scoring.trial = "proven";
}

function withLines(message: string, element: Element | undefined): string {
  const [first, last] = element?.lines ?? [];
  if (first === undefined) return message;
  if (element?.problem?.startsWith(`line ${first} `)) return `L${message.slice(1)}`;
  return `${first === last ? `Line ${first}` : `Lines ${first} to ${last}`}: ${message}`;
}

function adviceOn({ kind }: ErrorInfo): string {
  const refused = kind === "rejected" || kind === "rate_limited";
  const outcome = refused ? "The step" : "Its outcome is unknown, and the step";
  return `${outcome} is not repeatable: check the other side, then retry the run by hand if need be.`;
}

/** However many of a step's operations fail in one run, they are one point. */
function earnPoint(session: Session, step: string, error: ErrorInfo): void {
  const { source, scoring } = session.run;
  if (source.type === "notice" || scoring.penalisedSteps?.includes(step)) return;
  if (!isPenalised(error.kind, session.parts.version.definition.penalty.on)) return;
  scoring.penalisedSteps = [...(scoring.penalisedSteps ?? []), step];
  session.report(`step#${step}`, { type: "step_failed", step, error });
}
