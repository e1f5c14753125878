import { type AnalysedStep, isEffect } from "../../../definition/analysis.ts";
import {
  isOpen,
  type PageState,
  progressOf,
  type StepProgress,
  segmentsOf,
  soleOperation,
  stepsOn,
} from "../../../rules/page.ts";
import { own, type Plan, type Run } from "../run.ts";
import { type CarryTerms, doneAs } from "./carry-over.ts";
import { makesUuid } from "./renames.ts";
import { isAskedFor, mayBeOneService, reliesOnKey, serviceOf } from "./unanswered.ts";

type Terms = Pick<CarryTerms, "steps" | "basis" | "renamed" | "stepAs"> & {
  /** The steps of the earlier page's definition, and those that this retry was asked to redo. */
  former: AnalysedStep[];
  redone: Set<string>;
};

/**
 * A step that was or may have been done has gone, and a new one may be the same in other words. To send it could repeat
 * the first, and to leave it out could lose the second. So the retry fails, and asks which it is.
 */
export function doubtfulReplacement(
  run: Run,
  previous: PageState,
  terms: Terms,
): Pick<Plan, "error" | "needsPerson"> | undefined {
  const { steps, former, renamed, redone } = terms;
  const { lineage } = run;
  const { by, force } = lineage?.retry ?? {};
  const added = steps.filter(({ id }) => !renamed.has(id) && !redone.has(id) && !former.some((old) => old.id === id));
  if (added.length === 0) return undefined;
  const firstId = (id: string): string => own(lineage?.formerIds, id) ?? id;
  const left = stepsOn(previous).filter((id) => !steps.some((step) => (renamed.get(step.id) ?? step.id) === id));

  const mayRepeat = (gone: AnalysedStep, come: AnalysedStep): boolean => {
    if (makesUuid(gone)) return !force && makesUuid(come) && !steps.some(({ id }) => firstId(id) === firstId(gone.id));
    if (!isEffect(gone) || !isEffect(come)) return false;
    return (!gone.repeatable && by !== "person") || (!force && mayReachTheSame(gone, come));
  };
  for (const item of previous.items.keys()) {
    for (const id of left.filter((step) => progressOf(previous, item, step).hasEffect)) {
      const gone = terms.stepAs(doneAs(previous, item, id, terms.basis));
      const come = added.find((step) => gone && mayRepeat(gone, step) && mayRun(progressOf(previous, item, step.id)));
      if (!gone || !come) continue;
      const message =
        `The step ${id} was done and has left the definition, and the new step ${come.id} may be the same. ` +
        `If it is, give it its old id back, and retry. If it is not, retry this run with force.`;
      return { error: { kind: "conflict", message }, needsPerson: gone.repeatable ? undefined : "unrepeatable" };
    }
    for (const id of isAskedFor(run) ? [] : left.filter((step) => hasUnanswered(previous, item, step))) {
      const gone = terms.stepAs(doneAs(previous, item, id, terms.basis));
      const due = added.filter((step) => reliesOnKey(step) && mayRun(progressOf(previous, item, step.id)));
      const come = due.find((step) => gone && mayReachTheSame(gone, step));
      if (!come) continue;
      const message =
        `The step ${id} got no answer and has left the definition. Its call may have arrived, and the new step ` +
        `${come.id} may be the same. Undo the change, or check the other side: if it is missing, retry this run by hand.`;
      return { error: { kind: "conflict", message } };
    }
  }
  return undefined;
}

/** An id that comes back may have been skipped before it left, and a skip is judged again. */
function mayRun(progress: StepProgress): boolean {
  return isOpen(progress) || !progress.hasEffect;
}

function hasUnanswered(page: PageState, item: number, step: string): boolean {
  const isLost = soleOperation(page, item, step)?.unanswered !== undefined;
  return isLost || segmentsOf(page, item, step).some((segment) => segment.hasUnanswered);
}

function mayReachTheSame(gone: AnalysedStep, come: AnalysedStep): boolean {
  const [one, other] = [gone.action, come.action];
  if (one.type === "http" && other.type === "http") return mayBeOneService(serviceOf(gone), serviceOf(come));
  if (one.type === "copy" || one.type === "write") return other.type === one.type && other.config.to === one.config.to;
  // A file that has been moved or deleted is known to be, under any step's name.
  return one.type === other.type && one.type === "email";
}
