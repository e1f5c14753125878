import { type AnalysedStep, below, type ScopePath } from "../../../definition/analysis.ts";
import {
  emptyPage,
  isOpen,
  type Operation,
  operationId,
  type PageState,
  progressOf,
  type StepNote,
  segmentId,
  segmentsOf,
  soleOperation,
  stepsOn,
  UNTOUCHED,
} from "../../../rules/page.ts";
import type { RetryMode } from "../run.ts";
import { derivedFromCorrected, type StepCase, stepsToRun } from "./keep.ts";

export interface CarryTerms {
  mode: RetryMode;
  /** Those of the retry. */
  steps: AnalysedStep[];
  /** The digest of the definition that the earlier page was worked on under. */
  basis: string;
  /** By a step's present id: the one that it has on the earlier page. */
  renamed: ReadonlyMap<string, string>;
  /** Set if a person has corrected the item since. It tells whether `paths` read something that has changed. */
  readsCorrected?: ((paths: ScopePath[]) => boolean) | undefined;
  /** Whether the finished work of a step is forgotten, so that it is done again. */
  redoes(item: number, step: string): boolean;
  stepAs(doneAs: NonNullable<StepNote["doneAs"]>): AnalysedStep | undefined;
}

/** The page that a retry starts from: the same items, what is kept of their work, and nothing of what failed. */
export function carryOver(previous: PageState, terms: CarryTerms): PageState {
  const page = { ...emptyPage(), items: [...previous.items], files: { ...previous.files } };
  const present = terms.steps.map(({ id }) => terms.renamed.get(id) ?? id);
  // A step that has left the definition may come back, and the lookups that it used are still its own.
  const retired = stepsOn(previous).filter((id) => !present.includes(id));

  for (const item of previous.items.keys()) {
    const cases = [
      ...terms.steps.map((step) => caseOf(previous, item, step.id, step, terms)),
      ...retired.map((id) => caseOf(previous, item, id, undefined, terms)),
    ];
    const toRun = stepsToRun(cases, terms.mode);
    for (const step of cases) carryStep(previous, page, item, step, toRun, terms);
    if (terms.readsCorrected) renewKeys(previous, page, item, cases, terms);
  }
  return page;
}

/** An operation that is to be made again keeps only what its action saved, and whether it may have arrived. */
export function reopened({ saved, inDoubt, sending, unanswered, unrefused }: Operation): Operation {
  if (!(saved || inDoubt || sending || unanswered || unrefused)) return UNTOUCHED;
  return { ...UNTOUCHED, saved, inDoubt: inDoubt ?? sending, unanswered, unrefused };
}

/** Under which definition, and as which step, the work on the earlier page was done. */
export function doneAs(
  previous: PageState,
  item: number,
  step: string,
  basis: string,
): NonNullable<StepNote["doneAs"]> {
  const { rows } = progressOf(previous, item, step);
  const noted = rows.success + rows.skipped > 0 ? undefined : previous.notes[operationId(item, step)]?.doneAs;
  return noted ?? { definition: basis, step };
}

function caseOf(
  previous: PageState,
  item: number,
  id: string,
  step: AnalysedStep | undefined,
  terms: CarryTerms,
): StepCase {
  const formerId = terms.renamed.get(id) ?? id;
  const former = terms.stepAs(doneAs(previous, item, formerId, terms.basis));
  const progress = progressOf(previous, item, formerId);
  const sole = soleOperation(previous, item, formerId);
  const isRedone = terms.redoes(item, id);
  const lookup = (step ?? former)?.traits.lookup ?? false;

  let outcome: StepCase["outcome"] = progress.differs ? "differs" : "done";
  if (sole && progress.hasUnwanted) outcome = "skipped";
  // Once the run has acted on a wait's expiry, a late answer must not set off the other branch as well.
  const isFinal = step?.traits.waits && previous.notes[operationId(item, formerId)]?.handled && !isRedone;
  if ((isOpen(progress) && !isFinal) || isRedone) outcome = "open";
  const isConditionEdited = former?.if !== step?.if || (outcome === "skipped" && former?.each !== step?.each);
  const isWhereEdited = former?.where !== step?.where;
  const isActionEdited = lookup && outcome === "done" && former?.fingerprint !== step?.fingerprint;
  return {
    id,
    outcome,
    failed: progress.rows.failure > 0 && step !== undefined && !isFinal,
    lookup,
    loop: !sole || operationId(item, formerId) in previous.loops,
    isFixed: former?.traits.readsRows === true && (!isActionEdited || previous.files[item] === null),
    rereads: former?.traits.readsRows === true && isActionEdited,
    hasEffect: progress.hasEffect && !isRedone && !(step ?? former)?.traits.waits,
    inputs: step?.inputs ?? [],
    formerInputs: (former?.inputs ?? []).map(
      (input) => [...terms.renamed].find(([, was]) => was === input)?.[0] ?? input,
    ),
    corrected: (step && terms.readsCorrected?.([...step.listReads, ...step.operationReads])) ?? false,
    edited: step !== undefined && ((progress.hasUnwanted && isConditionEdited) || isActionEdited || isWhereEdited),
  };
}

function carryStep(
  previous: PageState,
  page: PageState,
  item: number,
  step: StepCase,
  toRun: Set<string>,
  terms: CarryTerms,
): void {
  const formerId = terms.renamed.get(step.id) ?? step.id;
  const [from, to] = [operationId(item, formerId), operationId(item, step.id)];
  const runs = toRun.has(step.id);
  const sole = soleOperation(previous, item, formerId);
  const loop = previous.loops[from];
  const { refreshes = 0, corrections, reshaped, reworded } = previous.notes[from] ?? {};
  const isRedone = terms.redoes(item, step.id);
  const resumes = terms.mode === "resume" && !terms.readsCorrected;
  // A loop of lookups that broke off keeps its answers only if it resumes, or if nothing waits for them.
  const isRead = terms.steps.some(({ id, inputs }) => toRun.has(id) && inputs.includes(step.id));
  const isRefreshed = runs && step.lookup && step.hasEffect && (step.outcome === "done" || (isRead && !resumes));
  const forgets = isRedone || isRefreshed;

  if (sole && !runs) page.operations[to] = { ...sole, carried: true };
  else if (sole && !forgets && reopened(sole) !== UNTOUCHED) page.operations[to] = reopened(sole);
  if (loop && !forgets) {
    const keepsElements = resumes && step.outcome === "open" && (!sole || loop.keepsElements);
    page.loops[to] = {
      segments: loop.segments,
      stage: runs || sole ? "stale" : "carried",
      keepsElements: keepsElements || undefined,
      madeFrom: loop.madeFrom,
      hasUncut: loop.hasUncut,
    };
    for (const [number, segment] of segmentsOf(previous, item, formerId).entries())
      page.segments[segmentId(item, step.id, number)] = segment;
  }
  const keepsWork = !forgets && (!runs || step.hasEffect);
  const former = terms.stepAs(doneAs(previous, item, formerId, terms.basis));
  const present = terms.steps.find(({ id }) => id === step.id);
  const note: StepNote = {
    doneAs: keepsWork ? doneAs(previous, item, formerId, terms.basis) : undefined,
    refreshes: refreshes + Number(isRefreshed) || undefined,
    corrections,
    reshaped: reshaped || (loop && former?.each !== present?.each) || undefined,
    reworded: reworded || (loop && former?.fingerprint !== present?.fingerprint) || undefined,
  };
  if (Object.values(note).some((value) => value !== undefined)) page.notes[to] = note;
}

/**
 * A corrected call is another call, and one that was refused may have its refusal stored under its key. Any other keeps
 * its key, since it may have arrived. So does a loop's element, whose content is part of its key.
 */
function renewKeys(previous: PageState, page: PageState, item: number, cases: StepCase[], terms: CarryTerms): void {
  const derived = [...derivedFromCorrected(cases)];
  for (const { id, operationReads } of terms.steps) {
    const last = soleOperation(previous, item, terms.renamed.get(id) ?? id);
    const wasRefused = last?.error?.kind === "rejected" && !last.inDoubt;
    const isChanged =
      terms.readsCorrected?.(operationReads) ||
      derived.some((input) => below(operationReads, "steps", input).length > 0);
    const note = page.notes[operationId(item, id)];
    if (wasRefused || isChanged)
      page.notes[operationId(item, id)] = { ...note, corrections: (note?.corrections ?? 0) + 1 };
  }
}
