import type { Lease } from "../../ports/leases.ts";
import type { Report } from "../../rules/health.ts";
import type { Page, Payload, PlanItem } from "../../rules/page.ts";
import { awaited, type Tally } from "../../rules/tally.ts";
import { isFailed, type Verdict } from "../../rules/verdict.ts";
import type { ErrorInfo } from "../../values/failure.ts";
import type { Notice, Owned } from "../automations/record.ts";

export interface Run extends Owned {
  chain: string;
  retryNumber: number;
  /** Unique, and sorts by creation. */
  order: string;
  createdAt: number;
  source: Source;
  /** `trigger.time`, fixed for the chain. */
  time: number;
  label?: string;
  /** The digest of the definition that it runs on. A new event has none until a worker takes it. */
  definition?: string;
  version?: number;

  state: RunState;
  plan: Plan;
  admission: Admission;
  scoring: Scoring;
  workers: Workers;
  lineage?: Lineage;
  outbox?: Effect[];
  /** The reading that polled its key, until that key is known to be stored as seen. */
  unmarked?: number;
  /** When it took a file that no run had taken before, which is an event for `expect`. */
  newFileAt?: number;
}

/** `state.ts` holds every way from one to another. */
export type RunState =
  /** It wants a worker, now. */
  | { phase: "ready" }
  /** It waits for a line to let it through. */
  | { phase: "in_line" }
  | { phase: "running"; lease: Lease }
  /** It is under way, and waits for a time, a callback, or its turn under a rate limit. */
  | { phase: "waiting"; since: number; until?: number }
  /** It kept crashing its workers, and waits for a redrive. */
  | { phase: "dead_letter" }
  /** `parked`: the time has come during a pause. */
  | { phase: "awaiting_retry"; end: End; retryAt: number; parked?: true }
  /** The next run of its chain has taken over. */
  | { phase: "retried"; end: End; retryAt?: number }
  /** It has failed with no retry to come, and is kept until somebody sees to it. */
  | { phase: "unresolved"; end: End }
  /** Nothing more is owed for its chain, which is kept for the retention period. */
  | { phase: "settled"; end: End; resolution?: Resolution }
  | { phase: "expired"; end: End };

export type Ending = Verdict | "filtered" | "superseded" | "canceled";

export interface End {
  status: Ending;
  at: number;
}

/** Why a failure needs nobody any more. `run` is the one that superseded it, or took its files. */
export interface Resolution {
  by: "dismissed" | "superseded" | "relisted" | "handled";
  at: number;
  run?: string;
}

/** Where a chain's items come from, which decides what a retry plans again. */
export type Source =
  | { type: "item" }
  | { type: "listing" }
  | { type: "named"; paths: string[] }
  | { type: "file-event" }
  | { type: "notice" };

/** A run's items times its steps, and how far it has got with them. */
export interface Plan {
  /** What remains before the plan is whole. It stays on a run that ends before then. */
  planning?: Planning;
  pages: number;
  /** The page in hand is kept here, so that one conditional write saves an outcome, the counts and the effects. */
  page: Page;
  tally: Tally;
  /** The first page of this pass that has an operation waiting, and the earliest time that any is due. */
  pass?: { page: number; until: number };
  /** Set once its items are done and `finally` has begun: their verdict, and what those steps read as `run`. */
  finale?: { status: Verdict; summary: Payload };
  hasBlobs?: true;
  /** An operation was skipped because its work was done already. */
  foundDone?: true;
  firstFailure?: ErrorInfo & { step: string };
  /** The latest error that a step is to be retried after. */
  lastError?: ErrorInfo & { step: string };
  /** Why the run could not begin. */
  error?: ErrorInfo;
  /** Only a person may retry it: an `unrepeatable` call may have arrived, or its event is `unfit` to run as it is. */
  needsPerson?: "unrepeatable" | "unfit";
  /** Its files get calls that a later listing would repeat. They are `made` once one may have arrived. */
  fileCalls?: "planned" | "made";
}

export type Planning =
  /** Pass the one item through the filter. */
  | { phase: "admit" }
  /** Take over the earlier plan, page by page. */
  | { phase: "carry"; page: number; relist: boolean }
  | { phase: "list"; after?: string }
  /** Record that the files are this chain's. Only a whole listing does, so that a broken one hides none. */
  | { phase: "mark"; page: number; takenFrom?: string[] };

/** Which lines a run stands in. */
export interface Admission {
  places?: Place[];
  /** Counts the places that it has taken, so that each has an id of its own. */
  joins?: number;
  wasHeld?: true;
  /** The automation's `orderEpoch` when its key was worked out. */
  epoch?: number | undefined;
  /** Set if its event is about a key whose events go one at a time. */
  ordering?: Ordering;
}

export type LineKind = "order" | "held" | "parked" | "listing" | "rate";

export interface Place {
  line: LineKind;
  /** Which line of that kind, where an automation has several. */
  name?: string;
  /** Sorts in the order in which the line serves. */
  id: string;
  granted?: true;
  /** It joined after its event had arrived, so a later event may have gone first. */
  late?: true;
  /** It was let through as a stopped automation's trial. */
  trial?: true;
  /**
   * Nobody was behind it when it took its key, as with most events. If it then ends in one go, it does not tell the
   * line, which spares two writes. The next look at the line takes this away, by a write to the run.
   */
  alone?: true;
}

export interface Ordering {
  /** A digest of what `order.by` yielded. */
  key: string;
  ticket: string;
  /**
   * What `order.latest` yielded, and a digest of that expression. One that is `discarded` supersedes nothing. One that
   * is `untold` was worked out after its arrival, and its line learns of it only when its chain has succeeded.
   */
  version?: { value: string; of: string; discarded?: true; untold?: true };
  /** The chain keeps its place while it is unresolved. */
  holdsOnFailure?: true;
}

/** What the run means for its automation's penalty points. */
export interface Scoring {
  /** Ending without a point drops a level. That is so for the first run of a poll or request, and for a retry. */
  countsForRecovery?: true;
  /** The firing that it counts for. One that is taken up after a crash may start a second run that does. */
  firing?: string;
  /** A trial is `proven` once it has called out. */
  trial?: "open" | "proven";
  penalisedSteps?: string[];
}

export interface Workers {
  /** A worker has taken it at least once. */
  begun?: true;
  /** Workers that have taken it since it last got anywhere. */
  consecutiveCrashes?: number;
  /** Workers that took it and have not handed it back. One that died may have left a call or a blob unrecorded. */
  unreleased?: number;
}

export type RetryMode = "replan" | "resume";

export interface RetryTerms {
  by: "timer" | "person" | "bulk";
  mode: RetryMode;
  /** It goes ahead although a later event has overtaken it, a copy of its file has gone, or a call may arrive twice. */
  force?: true;
  /** The chain had failed, as against being redone after it was over. */
  ofFailure?: true;
}

/** What a chain hands on from run to run. */
export interface Lineage {
  /** The order of the chain's first run. */
  origin: string;
  /** How this run came about, if it is a retry. */
  retry?: RetryTerms;
  /** The retry number of the chain's last whole plan before this one. */
  basis?: number;
  /** By step: how often it has been redone on request, and the id that it had before it was renamed. */
  redos?: Record<string, number>;
  formerIds?: Record<string, string>;
  correction?: Correction;
  /** Random. The URLs of its callbacks are made from it. */
  callbackSecret?: string;
  /** Its own and its automation's definition in stored format 1, which made idempotency keys another way. */
  format1Definitions?: string[];
}

/** The item as a person's patch has left it, that patch as it may be shown, and the run that it came with. */
export interface Correction {
  item: PlanItem;
  patch: Payload;
  retryNumber: number;
  /** Its chain had succeeded, so to send it is all that a retry is for, and none has yet. */
  isUnsent?: true;
}

/** What a run owes to other records. It is written with its cause, and stays until it is done. */
export type Effect =
  | { type: "report"; report: Report }
  | { type: "notice"; notice: Notice }
  | ({ type: "retry"; definition: string; redo: string[]; correction?: Correction } & RetryTerms)
  /** Each ends with a look at the line. */
  | { type: "join" | "stay" | "leave"; place: Place }
  /** Compare its event's version with the others of its key. */
  | { type: "supersede" }
  /** Keep later listings from a file that it could not remove. */
  | { type: "withhold"; file: string }
  /** It has taken files from another chain, which may have nothing left to do. */
  | { type: "relisted"; chain: string };

export function runId({ chain, retryNumber }: Pick<Run, "chain" | "retryNumber">): string {
  return retryNumber === 0 ? chain : `${chain}-${retryNumber}`;
}

export function originOf(run: Run): string {
  return run.lineage?.origin ?? run.order;
}

/** Not set until the run has finished. */
export function endOf({ state }: Run): End | undefined {
  return "end" in state ? state.end : undefined;
}

export function leaseOf({ state }: Run): Lease | undefined {
  return state.phase === "running" ? state.lease : undefined;
}

/** It is its chain's newest, and its event has not arrived. */
export function isOpenFailure({ state: { phase } }: Run): boolean {
  return phase === "awaiting_retry" || phase === "unresolved";
}

/** Some file may have had a call and still be owed steps. A worker may be in a call of which nothing is saved yet. */
export function mayHaveHalfDoneFiles({ plan: { fileCalls, finale }, workers }: Run): boolean {
  if (finale && !isFailed(finale.status)) return false;
  return fileCalls === "made" || (fileCalls === "planned" && workers.unreleased !== undefined);
}

/** It waits because a step says so, and after no error. */
export function waitsByDesign({ plan }: Run): boolean {
  return (awaited(plan.tally)?.what ?? "retry") !== "retry";
}

/** Asked by the worker that has the run. An earlier one died, and may have made a call without a trace. */
export function followsCrash({ workers }: Run): boolean {
  return (workers.unreleased ?? 0) > 1;
}

export function placeIn({ admission: { places } }: Run, line: LineKind): Place | undefined {
  return places?.find((place) => place.line === line);
}

export function hasMoreThanItsRow({ plan, workers, lineage }: Run): boolean {
  return (
    plan.pages > 1 ||
    plan.hasBlobs === true ||
    lineage?.callbackSecret !== undefined ||
    workers.unreleased !== undefined
  );
}

export function redoCount({ lineage }: Run, step: string): number {
  return own(lineage?.redos, step) ?? 0;
}

/** A step may be named `constructor`. */
export function own<Value>(byStep: Record<string, Value> | undefined, step: string): Value | undefined {
  return byStep && Object.hasOwn(byStep, step) ? byStep[step] : undefined;
}
