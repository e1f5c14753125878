import { MINUTE, SECOND } from "../../../shared/values/duration.ts";
import { EXTRA, type StepPlan, stepsFrom } from "../scenario/blueprint.ts";
import type { Invocation } from "../world/invocation.ts";
import { type Call, healthOf, type Ledger, type SeenRun, wasAllAlong } from "./ledger.ts";

/** The body of a step's request, or of a notice. */
interface Request {
  step?: string | null;
  edition?: number;
  item?: string;
  element?: number;
  time?: string;
  read?: string;
  type?: string;
  at?: string;
}

/** Between being allowed and being sent, a call may wait for a write. */
const WRITE_TIME = 3 * SECOND;

export function operationName(item: string, step: string, element?: number): string {
  return `${item} ${step} ${element ?? ""}`;
}

/** How often a person has asked for a step to be redone, up to this run. */
export function redosOf({ chain, row }: SeenRun, step: string): number {
  const { blueprint } = chain.incarnation.subject;
  const requests = chain.runs.slice(0, row.retryNumber).map(({ request }) => request?.from);
  return requests.filter((from) => from !== undefined && stepsFrom(blueprint, from).includes(step)).length;
}

/** Checks a call at the moment that its worker makes it. */
export function recordCall(ledger: Ledger, by: Invocation, request: Request, key: string): Call {
  const { timeline } = ledger;
  const activity = ledger.activityOf(by);
  const run = activity.run as SeenRun;
  const { chain } = run;
  const step = chain.isNotice
    ? undefined
    : chain.incarnation.subject.blueprint.steps.find(({ id }) => id === request.step);
  const { item = "", edition = 0 } = request;
  const redos = step ? redosOf(run, step.id) : 0;
  const receipt = `receipt-${ledger.calls.length}`;
  const call: Call = {
    run,
    by,
    step,
    item,
    redos,
    edition,
    key,
    receipt,
    moment: timeline.moment,
    time: timeline.now(),
  };
  const name = operationName(item, step?.id ?? "notice", request.element);
  const where = `${name} in run ${run.id} by #${by.id}`;
  const earlier = chain.operations.get(name) ?? [];
  const previous = activity.lastCalls.get(item);

  // The one exception: a worker that has lost its lease learns so only at its next write. Since it must write between
  // any two calls for an item, that leaves it one call an item, which it had decided on while it held the lease.
  const wasReplaced = run.worker !== by || run.row.lease === undefined;
  call.wasReplaced = wasReplaced;
  ledger.expect(!previous || previous.moment < activity.wroteAt, "an outcome is saved before the next call", where);
  const isDone = earlier.some((other) => other.redos === redos && other.recordedAt !== undefined);
  ledger.expect(!isDone || wasReplaced, "an operation recorded as done is not sent again", where);

  const wasPaused = wasAllAlong(
    chain.incarnation,
    previous?.moment ?? by.startMoment,
    ({ state }) => state === "paused",
  );
  const { healthFreshMs } = ledger.settings;
  const isNews =
    healthFreshMs > 0 && (by.stalled || call.time - healthOf(chain.incarnation).time < healthFreshMs + WRITE_TIME);
  ledger.expect(!wasPaused || isNews, "nothing calls out while paused", where);
  checkKey(ledger, call, earlier, where);
  if (step) {
    ledger.expect(Date.parse(request.time ?? "") === chain.runs[0]?.row.time, "a chain keeps its trigger time", where);
    checkNeeds(ledger, call, step, request.read, where);
    checkRate(ledger, call, step, where);
    if (!wasReplaced) checkOwnership(ledger, call, where);
    if (!wasReplaced) checkNotStartedOver(ledger, call, where);
  } else {
    chain.incarnation.notices.push({ type: request.type ?? "", time: Date.parse(request.at ?? ""), key });
  }
  chain.operations.set(name, [...earlier, call]);
  activity.lastCalls.set(item, call);
  ledger.addCall(call);
  return call;
}

/** To be called at the end, since a call that was held up may arrive long after the next. */
export function checkUnrepeatable(ledger: Ledger): void {
  for (const chain of ledger.incarnations.flatMap(({ chains }) => chains)) {
    for (const [name, calls] of chain.operations) {
      const requestsBefore = ({ run }: Call): number =>
        chain.runs.slice(0, run.row.retryNumber).filter(({ request }) => request).length;
      const arrivals = calls.filter(({ step, arrived }) => arrived && step?.repeatable === false).map(requestsBefore);
      const isOnce = new Set(arrivals).size === arrivals.length;
      ledger.expect(
        isOnce,
        "an unrepeatable call arrives at most once for each request",
        `${name} in ${chain.runs[0]?.id}`,
      );
    }
  }
}

function checkKey(ledger: Ledger, call: Call, earlier: Call[], where: string): void {
  const repeats = earlier.filter(({ redos, edition }) => redos === call.redos && edition === call.edition);
  ledger.expect(
    repeats.every(({ key }) => key === call.key),
    "a repeat carries the same key",
    where,
  );
  // A step that was not in the definition when a redo was asked for is not redone.
  const kin = call.step?.id === EXTRA ? earlier.filter(({ edition }) => edition === call.edition) : repeats;
  const twin = ledger.callsWithKey.get(call.key)?.find((other) => !kin.includes(other));
  ledger.expect(!twin, "another operation, an edit and a redo have another key", where);
}

function checkNeeds(ledger: Ledger, call: Call, step: StepPlan, read: string | undefined, where: string): void {
  const { run, item } = call;
  const { steps } = run.chain.incarnation.subject.blueprint;
  const recorded = (id: string): Call[] =>
    (run.chain.operations.get(operationName(item, id)) ?? []).filter(
      ({ recordedAt, redos }) => recordedAt !== undefined && redos === redosOf(run, id),
    );
  const needs = steps.filter(({ id, action, each }) => step.needs.includes(id) && action === "http" && !each);
  for (const need of needs.filter(({ conditional, continueOnError }) => !conditional && !continueOnError)) {
    ledger.expect(recorded(need.id).length > 0, "a step waits for what it needs", where);
  }
  const answers = needs[0] ? recorded(needs[0].id).map(({ receipt }) => receipt) : [];
  ledger.expect(
    read === undefined ? answers.length === 0 : answers.includes(read),
    "a step reads the recorded output",
    where,
  );
}

function checkRate(ledger: Ledger, call: Call, step: StepPlan, where: string): void {
  if (step.rate === undefined || call.by.stalled) return;
  const since = call.time - MINUTE + WRITE_TIME;
  const recent = ledger.calls
    .slice(ledger.calls.findLastIndex(({ time }) => time <= since) + 1)
    .filter(
      (other) => other.step === step && other.run.chain.incarnation === call.run.chain.incarnation && !other.by.stalled,
    );
  ledger.expect(recent.length < step.rate, "a rate holds across all workers", where);
}

/** A version of a file passes from one chain to a later one, and never back. With `select: new` it does not pass at all. */
function checkOwnership(ledger: Ledger, { run: { chain, row }, item }: Call, where: string): void {
  const { trigger } = chain.incarnation.subject.blueprint;
  if (trigger.type !== "files" || row.source.type !== "listing") return;
  const rival = ledger.callsForItem
    .get(item)
    ?.find(
      ({ run }) =>
        run.chain !== chain &&
        run.chain.incarnation === chain.incarnation &&
        run.row.source.type === "listing" &&
        (trigger.select === "new" || run.chain.origin > chain.origin),
    );
  ledger.expect(!rival, "a version of a file belongs to one chain at a time", () => `${where}, and ${rival?.run.id}`);
}

/** A file that has had a call and is still to be removed stays with its chain, unless a person steps in. */
function checkNotStartedOver(ledger: Ledger, { run: { chain }, item }: Call, where: string): void {
  const { runs, subject } = chain.incarnation;
  const { trigger, steps, ifExists } = subject.blueprint;
  // Under `skip`, a file whose place is taken stays, and its run is a success.
  const removes = ifExists !== "skip" && steps.some(({ action }) => action === "move" || action === "delete");
  if (trigger.type !== "files" || !removes || runs.some(({ row }) => row.source.type === "named")) return;
  const isSeenTo = ({ row, request }: SeenRun): boolean =>
    row.resolution === "dismissed" || request?.from !== undefined;
  const earlier = ledger.callsForItem
    .get(item)
    ?.find(
      ({ run, step, recordedAt }) =>
        recordedAt !== undefined &&
        step?.id !== EXTRA &&
        run.chain !== chain &&
        run.chain.incarnation === chain.incarnation &&
        !run.chain.runs.some(isSeenTo),
    );
  ledger.expect(!earlier, "no listing starts a half-done file over", () => `${where}, and ${earlier?.run.id}`);
}
