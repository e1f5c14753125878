import type { AnalysedStep } from "../../../definition/analysis.ts";
import { isOpen, type PageState, progressOf, type StepProgress, stepsOn } from "../../../rules/page.ts";
import { own, type Plan, type Run } from "../run.ts";
import { type CarryTerms, doneAs } from "./carry-over.ts";
import { makesUuid } from "./renames.ts";

type Terms = Pick<CarryTerms, "steps" | "basis" | "renamed" | "stepAs"> & {
  /** The steps of the earlier page's definition, and those that this retry was asked to redo. */
  former: AnalysedStep[];
  redone: Set<string>;
};

/**
 * A finished step has gone, and a new one has come that may be the same in other words. To send it could repeat the
 * first, and to leave it out could lose the second. So the retry fails, and asks which it is.
 */
export function doubtfulReplacement(
  { lineage }: Run,
  previous: PageState,
  terms: Terms,
): Pick<Plan, "error" | "needsPerson"> | undefined {
  const { steps, former, renamed, redone } = terms;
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
  }
  return undefined;
}

/** An id that comes back may have been skipped before it left, and a skip is judged again. */
function mayRun(progress: StepProgress): boolean {
  return isOpen(progress) || !progress.hasEffect;
}

function isEffect({ traits }: AnalysedStep): boolean {
  return !traits.lookup && !traits.waits;
}

function mayReachTheSame({ action: one }: AnalysedStep, { action: other }: AnalysedStep): boolean {
  if (one.type === "http" && other.type === "http") {
    const [a, b] = [one.config, other.config];
    if (a.connection !== undefined || b.connection !== undefined)
      return (a.connection ?? b.connection) === (b.connection ?? a.connection);
    const [first, second] = [a.url, b.url].map((url) => /^\w+:\/\/[^/?{]+(?=[/?]|$)/.exec(url)?.[0]);
    // An origin that comes from data or a secret could be any.
    return !first || !second || first === second;
  }
  if (one.type === "copy" || one.type === "write") return other.type === one.type && other.config.to === one.config.to;
  // A file that has been moved or deleted is known to be, under any step's name.
  return one.type === other.type && one.type === "email";
}
